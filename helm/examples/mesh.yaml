# A service mesh encrypts the calls and decides who may make them.
image:
  repository: registry.example.com/vtranslate
tls: {enabled: false}
authentication: {enabled: false}
# The mesh's proxy must reach its control plane.
networkPolicy: {enabled: false}
