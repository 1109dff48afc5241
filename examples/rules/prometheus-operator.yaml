# The host's Prometheus scrapes tenants' pods. `vtranslate rules preset prometheus-operator` prints the rules.
version: 1
defaults:
  presets: [prometheus-operator]
