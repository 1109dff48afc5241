package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// vcluster is what the plugin needs to know of the process that started it.
type vcluster struct {
	tenant                            vtranslate.Tenant
	hostKubeconfig, virtualKubeconfig []byte
	syncsBudgets                      bool
	// tolerations and nodeSelector are what vcluster.yaml enforces.
	tolerations  []any
	nodeSelector map[string]string
}

// parseVcluster reads the document that comes with Initialize.
func parseVcluster(document string) (vcluster, error) {
	var envelope struct {
		Config, SyncerConfig, WorkloadConfig []byte
		CurrentNamespace                     string
	}
	var config struct {
		Name string
		Sync struct {
			ToHost struct {
				Namespaces, PodDisruptionBudgets struct{ Enabled bool }
				Pods                             struct{ EnforceTolerations []string }
			}
			FromHost struct {
				Nodes struct {
					Selector struct{ Labels map[string]string }
				}
			}
		}
	}
	err := json.Unmarshal([]byte(document), &envelope)
	if err == nil {
		err = json.Unmarshal(envelope.Config, &config)
	}
	if err != nil {
		return vcluster{}, fmt.Errorf("reading vcluster's configuration, which the plugin knows as of 0.36: %w", err)
	}
	if config.Sync.ToHost.Namespaces.Enabled {
		return vcluster{}, errors.New("the plugin needs all copies in one host namespace: turn sync.toHost.namespaces off, or remove the plugin")
	}
	parsed := vcluster{
		tenant:            vtranslate.Tenant{Namespace: envelope.CurrentNamespace, Name: config.Name},
		hostKubeconfig:    envelope.WorkloadConfig,
		virtualKubeconfig: envelope.SyncerConfig,
		syncsBudgets:      config.Sync.ToHost.PodDisruptionBudgets.Enabled,
		nodeSelector:      config.Sync.FromHost.Nodes.Selector.Labels,
	}
	for _, text := range config.Sync.ToHost.Pods.EnforceTolerations {
		parsed.tolerations = append(parsed.tolerations, parseToleration(text))
	}
	return parsed, nil
}

// parseToleration gives exactly the toleration that vcluster makes of `key=value:Effect` and its shorter forms,
// so that a tenant's wider one cannot pass for it.
func parseToleration(text string) map[string]any {
	if text == "*" {
		return map[string]any{"operator": "Exists"}
	}
	pair, effect, hasEffect := strings.Cut(text, ":")
	key, value, hasValue := strings.Cut(pair, "=")
	toleration := map[string]any{}
	for field, text := range map[string]string{"key": key, "value": value, "effect": effect} {
		if text != "" {
			toleration[field] = text
		}
	}
	switch {
	case hasEffect && hasValue:
		toleration["operator"] = "Equal"
	case hasEffect:
		toleration["operator"] = "Exists"
	}
	return toleration
}
