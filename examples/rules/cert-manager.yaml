# The host's cert-manager issues certificates for tenants. `vtranslate rules preset cert-manager` prints the rules.
version: 1
defaults:
  presets: [cert-manager]
