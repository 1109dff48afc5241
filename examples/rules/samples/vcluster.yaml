sync:
  toHost:
    pods:
      enforceTolerations: ["dedicated=team-a:NoSchedule"]
      patches:
        - {path: spec.hostname, expression: '"a-" + value'}
    storageClasses:
      enabled: true
  fromHost:
    nodes:
      selector:
        labels: {dedicated: team-a}
