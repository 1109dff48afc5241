# A Prometheus rules file. The chart narrows each `job` matcher to its release.
groups:
  - name: vtranslate
    rules:
      - alert: VtranslateDown
        expr: absent(up{job="vtranslate"} == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No replica of vtranslate can be scraped.
          description: If none serves, every tenant's syncer is waiting. If they do, check that networkPolicy.scrapers admits Prometheus.
      - alert: VtranslateInternalErrors
        # A series first appears with its first error, which increase() does not see.
        expr: >-
          sum by (namespace, job) (
            increase(vtranslate_calls_total{job="vtranslate", grpc_code="Internal"}[15m]) > 0
            or vtranslate_calls_total{job="vtranslate", grpc_code="Internal"}
            unless vtranslate_calls_total{job="vtranslate", grpc_code="Internal"} offset 15m
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: A bug in vtranslate has ended calls.
          description: The log names the tenant and the object. Please report it.
      - alert: VtranslateOverloaded
        expr: >-
          sum by (namespace, job) (rate(vtranslate_calls_total{job="vtranslate", grpc_code="Unavailable"}[5m]))
          / sum by (namespace, job) (rate(vtranslate_calls_total{job="vtranslate"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: vtranslate turns away {{ $value | humanizePercentage }} of calls.
          description: Add replicas or raise the limits. The dashboard shows whether one tenant is the cause.
      - alert: VtranslateSlow
        expr: >-
          histogram_quantile(0.99, sum by (namespace, job, le) (
            rate(vtranslate_call_duration_seconds_bucket{job="vtranslate", grpc_method="TranslateObject"}[5m])
          )) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One translation in a hundred takes over {{ $value | humanizeDuration }}.
          description: The replicas are probably short of CPU.
      - alert: VtranslateCallersUnauthenticated
        expr: >-
          sum by (namespace, job) (rate(vtranslate_calls_total{job="vtranslate", grpc_code="Unauthenticated"}[5m]))
          / sum by (namespace, job) (rate(vtranslate_calls_total{job="vtranslate"}[5m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: vtranslate refuses the tokens of {{ $value | humanizePercentage }} of calls.
          description: Check the tokens' audience and issuer. The dashboard has the reasons.
      - alert: VtranslateRefreshFailing
        expr: max by (namespace, job, source) (vtranslate_refresh_failing{job="vtranslate"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: vtranslate cannot refresh its {{ $labels.source }}.
          description: Running replicas keep what they last read, but a new one may not start. The log says what is wrong.
      - alert: VtranslateRulesDisagree
        expr: >-
          max by (namespace, job) (vtranslate_rules_generation{job="vtranslate"})
          != min by (namespace, job) (vtranslate_rules_generation{job="vtranslate"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The replicas of vtranslate have different rules.
          description: Clients discard the answers of those that lag, which costs their capacity. Restart them.
      - alert: VtranslateRulesWentBack
        expr: >-
          max by (namespace, job) (vtranslate_rules_generation{job="vtranslate"})
          < max by (namespace, job) (max_over_time(vtranslate_rules_generation{job="vtranslate"}[15m]))
        for: 1m
        labels: {severity: info}
        annotations:
          summary: The generation of vtranslate's rules has fallen, as it does on a rollback.
          description: Syncers follow within 20 seconds. If nobody rolled back or changed the rules, find out what restored older ones.
