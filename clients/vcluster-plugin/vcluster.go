package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// adminKubeconfig is where vcluster keeps its own way to the virtual API server, unless vcluster.yaml names another.
const adminKubeconfig = "/data/pki/admin.conf"

// vcluster is what the plugin needs to know of the process that started it.
type vcluster struct {
	tenant                            vtranslate.Tenant
	hostKubeconfig, virtualKubeconfig []byte
	// synced are those of the kinds that it copies to the host.
	synced                              []*kind
	hasOtherPlugins, replicatesServices bool
	// tolerations and nodeSelector are what vcluster.yaml enforces.
	tolerations  []string
	nodeSelector map[string]string
}

// parseVcluster reads the document that comes with Initialize.
func parseVcluster(document string) (vcluster, error) {
	var envelope struct {
		Config, SyncerConfig, WorkloadConfig []byte
		CurrentNamespace, WorkingDir         string
	}
	var config struct {
		Name         string
		Experimental struct {
			VirtualClusterKubeConfig struct{ KubeConfig string }
		}
		Networking struct {
			ReplicateServices struct{ ToHost []any }
		}
		Sync struct {
			ToHost struct {
				Namespaces struct{ Enabled bool }
				Pods       struct{ EnforceTolerations []string }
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
		tenant:             vtranslate.Tenant{Namespace: envelope.CurrentNamespace, Name: config.Name},
		hostKubeconfig:     envelope.WorkloadConfig,
		virtualKubeconfig:  envelope.SyncerConfig,
		hasOtherPlugins:    !isAlone(envelope.WorkingDir),
		replicatesServices: len(config.Networking.ReplicateServices.ToHost) > 0,
		tolerations:        config.Sync.ToHost.Pods.EnforceTolerations,
		nodeSelector:       config.Sync.FromHost.Nodes.Selector.Labels,
	}
	// The envelope's goes through vcluster's proxy, which would pay for each watch and give a mirrored Service a copy.
	if direct, err := os.ReadFile(cmp.Or(config.Experimental.VirtualClusterKubeConfig.KubeConfig, adminKubeconfig)); err == nil {
		parsed.virtualKubeconfig = direct
	}
	for _, kind := range kinds {
		if gjson.GetBytes(envelope.Config, "sync.toHost."+kind.setting+".enabled").Bool() {
			parsed.synced = append(parsed.synced, kind)
		}
	}
	return parsed, nil
}

// isAlone takes the plugin's own folder, beside which vcluster has one for each other plugin.
func isAlone(folder string) bool {
	all, err := os.ReadDir(filepath.Dir(folder))
	return err == nil && len(all) == 1 && all[0].Name() == filepath.Base(folder)
}

// lastingSpellings has vcluster's own if it makes selectors that no hook sees.
func (v vcluster) lastingSpellings() []*spelling {
	if v.replicatesServices {
		return []*spelling{{}}
	}
	return nil
}
