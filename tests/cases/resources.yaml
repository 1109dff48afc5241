- name: a kind that no rule covers is refused
  object: &widget
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: one}
    spec: {size: 1, store: {password: login, extra: {depth: 1}}, peers: [{name: two, namespace: blog}, {kind: Other, name: three}]}
  expect: {error: UNKNOWN_KIND, field: object.kind}

- name: references, and an absent selector that means all
  rules: &widgets
    defaults:
      resources:
        - group: example.com
          kind: Widget
          references:
            - {path: spec.store.password, kind: Secret}
            - {path: "spec.peers[*]", namePath: name, kindPath: kind, namespacePath: namespace, group: example.com, kind: Widget}
          selectors: [{path: spec.pods, absentMeansAll: true}]
          podTemplates: [{path: spec.template}]
  object: *widget
  expect:
    references: [Widget blog two, Secret shop login]
    object:
      spec:
        store: {password: login-x-shop-x-a}
        peers: [{name: two-x-blog-x-a, namespace: team-a}, {name: three}]
        pods: {matchLabels: {vcluster.loft.sh/namespace: shop}}

- name: the host's defaults stay at every depth, and what the tenant removed goes with those below it
  rules: *widgets
  object: *widget
  hostEdit: {spec: {size: 3, mode: auto, store: {format: pem, extra: {width: 1}}}}
  edit: {spec: {store: {password: other, extra: null}}}
  expect: {object: {spec: {size: 3, mode: auto, store: {password: other-x-shop-x-a, format: pem, extra: null}}}}

- name: a field can change its type
  rules: *widgets
  object: *widget
  edit: {spec: {size: {min: 1}, store: {extra: flat}}}
  expect: {object: {spec: {size: {min: 1}, store: {extra: flat}}}}

- name: a pod template is rewritten and synced
  rules: *widgets
  object: {<<: *widget, spec: {template: {spec: {containers: [{name: app, envFrom: [{secretRef: {name: login}}]}]}}}}
  expect:
    action: Create
    object:
      spec:
        template:
          metadata: {labels: {vcluster.loft.sh/managed-by: a}}
          spec: {dnsPolicy: None, containers: [{envFrom: [{secretRef: {name: login-x-shop-x-a}}]}]}

- name: it may not ask for the host's token
  rules: *widgets
  object: {<<: *widget, spec: {template: {spec: {volumes: [{projected: {sources: [{serviceAccountToken: {}}]}}]}}}}
  expect: {error: REFERENCE_NOT_PERMITTED}

- name: an expression that gives null removes
  rules:
    defaults:
      resources: [{group: example.com, kind: Widget, patches: [{path: "spec.peers[*]", expression: "has(value.kind) ? null : value"}]}]
  object: *widget
  expect: {object: {spec: {peers: [{name: two}]}}}

- name: one that fails refuses the object
  rules: {defaults: {resources: [{group: example.com, kind: Widget, patches: [{path: spec.size, expression: value.nothing}]}]}}
  object: *widget
  expect: {error: RULE_FAILED, field: object.spec.size}
