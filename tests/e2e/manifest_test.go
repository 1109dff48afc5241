package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// There is no kubelet, so the test runs the manifest's pods as processes.
func (s scene) theManifestRunsTheSyncer(t *testing.T) {
	s.syncer.Kill()
	t.Cleanup(func() { s.syncer.Restart(t) })
	rules := filepath.Join(t.TempDir(), "rules.yaml")
	harness.Check(t, os.WriteFile(rules, []byte("version: 1"), 0o600))
	commands := block(t, "clients/go-syncer/README.md", "## Deploying it", "sh")
	shell(t, harness.Path("."), `vtranslate() { "$BINARY" "$@"; }`+"\n"+commands, "BINARY="+harness.Binary(), "KUBECONFIG="+s.host.Kubeconfig,
		"RULES="+rules, "VIRTUAL_KUBECONFIG="+s.virtual.Kubeconfig, "DNS_IP="+dnsIP, "KUBERNETES_IP="+s.syncerFlag("--kubernetes-ip"))
	deployed, err := s.host.AppsV1().Deployments(s.Namespace).Get(t.Context(), "syncer", metav1.GetOptions{})
	harness.Check(t, err)
	spec := deployed.Spec.Template.Spec

	s.host.Apply(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: restricted, labels: {pod-security.kubernetes.io/enforce: restricted}}}")
	s.host.Apply(t, "restricted", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: syncer}}")
	harness.Eventually(t, "the pod is admitted as restricted", func() error {
		_, err := s.host.CoreV1().Pods("restricted").Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "syncer"}, Spec: spec},
			metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	})

	container := spec.Containers[0]
	harness.Expect(t, "the arguments name the port", slices.Contains(container.Args, fmt.Sprint("--metrics-listen=:", container.Ports[0].ContainerPort)), true)
	live, ready := container.LivenessProbe.HTTPGet.Path, container.ReadinessProbe.HTTPGet.Path
	err = s.virtual.CoordinationV1().Leases("kube-system").DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{FieldSelector: "metadata.name=vtranslate-syncer"})
	harness.Check(t, err)
	leader := s.runReplica(t, spec)
	s.apply(t, service("web", "", 80))
	_, copied := s.sides(services, "web")
	copied.await(t)
	standby := s.runReplica(t, spec)
	for leading, replica := range []string{standby, leader} {
		awaitStatus(t, replica+ready, http.StatusOK)
		_, metrics := fetch(t, replica+"/metrics")
		harness.Expect(t, "the metrics say who leads", strings.Contains(metrics, fmt.Sprintln("vtranslate_syncer_leading", leading)), true)
	}

	s.service.Kill()
	awaitStatus(t, leader+ready, http.StatusServiceUnavailable)
	awaitStatus(t, leader+live, http.StatusOK)
	s.service.Restart(t)
	awaitStatus(t, leader+ready, http.StatusOK)
}

func (s scene) syncerFlag(name string) string {
	return s.syncerCommand[slices.Index(s.syncerCommand, name)+1]
}

// runReplica fills in the variables and the Secret as a kubelet would, and returns the URL that the probes ask.
func (s scene) runReplica(t *testing.T, spec corev1.PodSpec) string {
	container, mount := spec.Containers[0], t.TempDir()
	replacements := []string{container.VolumeMounts[0].MountPath, mount}
	for _, variable := range container.Env {
		value := s.Namespace
		if key := variable.ValueFrom.ConfigMapKeyRef; key != nil {
			value = field(place{s.host, configMaps, s.Namespace, key.Name}.await(t), "data", key.Key).(string)
		}
		replacements = append(replacements, "$("+variable.Name+")", value)
	}
	stored, err := s.host.CoreV1().Secrets(s.Namespace).Get(t.Context(), spec.Volumes[0].Projected.Sources[0].Secret.Name, metav1.GetOptions{})
	harness.Check(t, err)
	for name, content := range stored.Data {
		harness.Check(t, os.WriteFile(filepath.Join(mount, name), content, 0o600))
	}
	command := []string{s.syncerCommand[0]}
	for _, argument := range container.Args {
		command = append(command, strings.NewReplacer(replacements...).Replace(argument))
	}
	// A later flag wins. Here all is on loopback, and the service has no TLS.
	address := "127.0.0.1:" + harness.FreePorts(t, 1)[0]
	harness.Start(t, append(command, "--server", s.service.Address, "--tls-ca=", "--token-file=",
		"--host-kubeconfig", s.syncerFlag("--host-kubeconfig"), "--metrics-listen", address)...)
	return "http://" + address
}
