- name: a tool's copy of the whole Secret stays behind
  object:
    apiVersion: v1
    kind: Secret
    metadata:
      name: login
      annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"data":{"password":"b2xk"}}', kapp.k14s.io/original: "{}", kept: "1"}
  expect:
    object:
      metadata:
        annotations: {kubectl.kubernetes.io/last-applied-configuration: null, kapp.k14s.io/original: null, vcluster.loft.sh/managed-annotations: kept}

- name: one that the host's own kubectl wrote is kept
  object: &secret {apiVersion: v1, kind: Secret, metadata: {name: login, resourceVersion: "1"}, data: {password: b2xk, user: bWU=}}
  hostEdit: {metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}}}
  expect: {action: None}

- name: a webhook's rewrite of the data stands while the virtual Secret is unchanged
  object: *secret
  hostEdit: {data: {password: aG9zdA==}}
  expect: {action: None}

- name: a rotation writes the data, and removes what the tenant removed
  object: *secret
  edit: {metadata: {resourceVersion: "2"}, data: {password: bmV3, user: null}}
  expect: {object: {data: {password: bmV3, user: null}}}

- name: but not a key that another manager wrote on the host
  object: *secret
  hostEdit:
    data: {ca.crt: aG9zdA==}
    metadata:
      managedFields:
        - {manager: vtranslate, fieldsV1: {"f:data": {"f:password": {}, "f:user": {}}}}
        - {manager: injector, fieldsV1: {"f:data": {"f:ca.crt": {}}}}
  edit: {metadata: {resourceVersion: "2"}, data: null}
  expect: {object: {data: {password: null, user: null, ca.crt: aG9zdA==}}}

- name: nor one that a webhook added, which has no manager, whatever the syncer calls itself
  object: *secret
  hostEdit:
    data: {ca.crt: aG9zdA==}
    metadata:
      managedFields:
        - manager: my-syncer
          fieldsV1: {"f:data": {"f:password": {}, "f:user": {}}, "f:metadata": {"f:annotations": {"f:vtranslate/applied": {}}}}
  edit: {metadata: {resourceVersion: "2"}, data: {user: null}}
  expect: {object: {data: {password: b2xk, user: null, ca.crt: aG9zdA==}}}

- name: a sealed Secret with a key of the host's is not replaced for a label
  object: {<<: *secret, immutable: true}
  hostEdit: {data: {ca.crt: aG9zdA==}}
  edit: {metadata: {resourceVersion: "2", labels: {team: a}}}
  expect: {writes: [Host Patch Secret], object: {data: {ca.crt: aG9zdA==}}}

- name: a new version alone writes nothing
  object: *secret
  edit: {metadata: {resourceVersion: "2"}}
  expect: {action: None}

- name: without a version the data is compared each time
  object: {<<: *secret, metadata: {name: login}}
  edit: {data: {password: bmV3}}
  expect: {object: {data: {password: bmV3}}}

- name: stringData is compared as an API server stores it
  object: {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: old}}
  hostEdit: {stringData: null, data: {password: b2xk}}
  expect: {action: None}

- name: keys that look alike to a weak hash are kept apart
  object: {<<: *secret, metadata: {name: login, labels: {az1: x, az2: x}}}
  hostEdit: {metadata: {labels: {az4: host}, annotations: {az0: host, az1: host, az2: host, az3: host}}}
  expect: {action: None}
