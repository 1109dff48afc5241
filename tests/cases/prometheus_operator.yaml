- name: a monitor selects in its own namespace, and its label keys follow the labels'
  rules: &preset {defaults: {presets: [prometheus-operator]}}
  object: &monitor
    apiVersion: monitoring.coreos.com/v1
    kind: ServiceMonitor
    metadata: {name: web}
    spec: {jobLabel: release, targetLabels: [team], selector: {matchLabels: {release: one}}, endpoints: [{port: http}]}
  expect:
    object:
      spec:
        jobLabel: vcluster.loft.sh/label-a-x-a4d451ec23
        targetLabels: [team]
        selector:
          matchLabels: {vcluster.loft.sh/label-a-x-a4d451ec23: one, vcluster.loft.sh/managed-by: a, vcluster.loft.sh/namespace: shop}
        endpoints: [{port: http, followRedirects: false}]

- name: any namespace means any of the tenant's
  rules: *preset
  object: {<<: *monitor, kind: PodMonitor, spec: {namespaceSelector: {any: true, matchNames: [blog]}}}
  expect:
    object:
      spec:
        namespaceSelector: null
        selector: {matchLabels: &tenant {vcluster.loft.sh/managed-by: a, vcluster.loft.sh/namespace: null}, matchExpressions: null}

- name: named namespaces are the tenant's
  rules: *preset
  object:
    <<: *monitor
    spec: {namespaceSelector: {matchNames: [blog, kube-system]}, selector: {matchExpressions: [{key: app, operator: Exists}]}}
  expect:
    object:
      spec:
        namespaceSelector: null
        selector:
          matchLabels: *tenant
          matchExpressions: [{key: app}, {key: vcluster.loft.sh/namespace, operator: In, values: [blog, kube-system]}]

- name: an empty list of namespaces means its own
  rules: *preset
  object: {<<: *monitor, spec: {namespaceSelector: {any: false, matchNames: []}}}
  expect: {object: {spec: {namespaceSelector: null, selector: {matchLabels: {vcluster.loft.sh/namespace: shop}}}}}

- name: the host's defaults inside a list are no change
  rules: *preset
  object: {<<: *monitor, spec: {endpoints: [{relabelings: [{targetLabel: team}]}]}}
  hostEdit: {spec: {endpoints: [{followRedirects: false, relabelings: [{targetLabel: team, action: replace}]}]}}
  expect: {action: None}
