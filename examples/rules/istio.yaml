# Tenants route and secure their own traffic in the host's mesh. The paths are those of Istio 1.30.
# Every host must be the short name of a Service in the same virtual namespace. Any other is renamed too,
# and then matches nothing, so a tenant cannot take over someone else's traffic.
version: 1
defaults:
  resources:
    - group: networking.istio.io
      kind: VirtualService
      references:
        - {kind: Service, path: "spec.hosts[*]"}
        - {kind: Service, path: "spec.http[*].route[*].destination.host"}
        - {kind: Service, path: "spec.http[*].mirror.host"}
        - {kind: Service, path: "spec.http[*].mirrors[*].destination.host"}
        - {kind: Service, path: "spec.tcp[*].route[*].destination.host"}
        - {kind: Service, path: "spec.tls[*].route[*].destination.host"}
        - group: networking.istio.io
          kind: VirtualService
          path: spec.http[*].delegate
          namePath: name
          namespacePath: namespace
      selectors:
        - {form: labels, path: "spec.http[*].match[*].sourceLabels"}
        - {form: labels, path: "spec.tcp[*].match[*].sourceLabels"}
        - {form: labels, path: "spec.tls[*].match[*].sourceLabels"}
      patches:
        # The routes hold for the sidecars of the tenant's host namespace, and for no gateway.
        - {path: spec.exportTo, set: ["."]}
        - {path: spec.gateways, remove: true}
        - {path: "spec.http[*].match[*].gateways", remove: true}
        - {path: "spec.tcp[*].match[*].gateways", remove: true}
        - {path: "spec.tls[*].match[*].gateways", remove: true}

    - group: networking.istio.io
      kind: DestinationRule
      references:
        - {kind: Service, path: spec.host}
        - {kind: Secret, path: spec.trafficPolicy.tls.credentialName}
        - {kind: Secret, path: "spec.trafficPolicy.portLevelSettings[*].tls.credentialName"}
        - {kind: Secret, path: "spec.subsets[*].trafficPolicy.tls.credentialName"}
        - {kind: Secret, path: "spec.subsets[*].trafficPolicy.portLevelSettings[*].tls.credentialName"}
      selectors:
        - {path: spec.workloadSelector}
        - {form: labels, path: "spec.subsets[*].labels"}
      patches:
        - {path: spec.exportTo, set: ["."]}

    - group: security.istio.io
      kind: PeerAuthentication
      selectors:
        # Without a selector the policy is for its whole namespace, which on the host holds every virtual one.
        - {path: spec.selector, absentMeansAll: true}
