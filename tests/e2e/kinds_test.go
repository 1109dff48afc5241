package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

var (
	idleSpell = flag.Duration("idle", 2*quietSpell, "how long operators/idle wants nothing to happen")
	// An API server renews its own Lease.
	allWrites = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(?:[^l]|l[^e])[^"]*".*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\d+)$`)
)

func (s scene) installsDefinitions(t *testing.T) {
	installed, differing, missing, staying := s.customKind("Queue"), s.customKind("Topic"), s.customKind("Bucket"), s.customKind("Monitor")
	for _, kind := range []customKind{installed, differing, staying} {
		s.host.Apply(t, "", kind.definition())
	}
	s.apply(t, definition(differing.Group, differing.kind, "Namespaced", "integer"), missing.definition(), staying.definition())
	s.apply(t, differing.object("web"), missing.object("web"), staying.object("web"))
	own := differing.definitionIn(s.virtual)
	ownSpec := field(own.await(t), "spec")
	s.setRules(t, fmt.Sprintf("resources: [%s, %s, %s, {group: %s, kind: Monitor, sync: none}]", installed.rule(), differing.rule(), missing.rule(), staying.Group))

	installed.definitionIn(s.virtual).awaitField(t, field(installed.definitionIn(s.host).await(t), "spec"), "spec")
	s.apply(t, installed.object("web"))
	for _, kind := range []customKind{installed, differing} {
		_, copied := s.sides(kind.GroupVersionResource, "web")
		copied.await(t)
	}
	s.awaitEventOn(t, own, "DefinitionDiffers")
	harness.Expect(t, "the tenant's own definition", field(own.await(t), "spec"), ownSpec)

	waiting, copied := s.sides(missing.GroupVersionResource, "web")
	s.awaitEventOn(t, waiting, "KindNotSynced")
	s.awaitStopped(t, missing.kind+"."+missing.Group, "not-served", true)
	s.host.Apply(t, "", missing.definition())
	copied.await(t)
	s.awaitStopped(t, missing.kind+"."+missing.Group, "not-served", false)

	// The host's operator is upgraded.
	installed.definitionIn(s.host).patch(t, `{"spec": {"names": {"shortNames": ["q-`+s.Name+`"]}}}`)
	installed.definitionIn(s.virtual).awaitField(t, []any{"q-" + s.Name}, "spec", "names", "shortNames")
	_, copied = s.sides(staying.GroupVersionResource, "web")
	harness.Expect(t, "an object that stays virtual is absent from the host", copied.absent(t), true)
}

func (s scene) takesAVersionThatBothServe(t *testing.T) {
	kind := s.customKind("Cache")
	serving := func(v1, v2 bool) string {
		return strings.Replace(kind.definition(), "served: true", fmt.Sprint("served: ", v1), 1) + fmt.Sprintf(`
    - {name: v2, served: %t, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`, v2)
	}
	s.host.Apply(t, "", serving(true, true))
	s.apply(t, serving(true, false), kind.object("web"))
	s.setRules(t, "resources: ["+kind.rule()+"]")
	_, host := s.sides(kind.GroupVersionResource, "web")
	uid := host.await(t).GetUID()

	// The old version's path is now not found, which must not be taken for the object's end.
	s.apply(t, serving(false, true))
	virtual, _ := s.sides(kind.GroupResource().WithVersion("v2"), "web")
	virtual.await(t)
	virtual.patch(t, `{"spec": {"secretName": "edited"}}`)
	host.awaitField(t, "edited", "spec", "secretName")
	harness.Expect(t, "the copy's uid", host.await(t).GetUID(), uid)
}

func (s scene) aMissingPermissionStopsOneKind(t *testing.T) {
	kind := s.customKind("Database")
	s.host.Apply(t, "", kind.definition())
	s.apply(t, kind.definition(), kind.object("web"))
	platform := s.platform(t)
	s.host.Apply(t, platform, secret("guarded", "value"))
	rules := fmt.Sprintf("resources: [%s], imports: [{kind: Secret, from: %s/guarded, to: %s/guarded}]", kind.rule(), platform, s.namespace)
	s.setRulesAlone(t, rules)
	virtual, host := s.sides(kind.GroupVersionResource, "web")
	s.awaitEventOn(t, virtual, "KindNotSynced")
	s.awaitStopped(t, kind.kind+"."+kind.Group, "forbidden", true)
	harness.Expect(t, "the log says what is forbidden", regexp.MustCompile(kind.GroupResource().String()+" is forbidden").MatchString(s.syncer.Log()), true)

	// Nor does it keep a syncer from starting.
	s.syncer.Restart(t)
	s.apply(t, secret("own", "value"))
	s.mountedSecret(t, "own").await(t)
	s.awaitEvent(t, "Secret", "MirrorStale")
	s.awaitStopped(t, "Secret", "forbidden", true)
	harness.Expect(t, "the copy is absent", host.absent(t), true)

	s.grantRoles(t, s.tenant, rules)
	host.await(t)
	place{s.virtual, secrets, s.namespace, "guarded"}.await(t)
	s.awaitStopped(t, kind.kind+"."+kind.Group, "forbidden", false)
	s.awaitStopped(t, "Secret", "forbidden", false)
}

func (s scene) followsAChangeOfKinds(t *testing.T) {
	s.setRules(t, "")
	ofPods := s.host.Record(t, s.Namespace, pods, budgets)
	s.apply(t, secret("used", "value"), oneAtATime, deployment(2, "volumes: [{name: a, secret: {secretName: used}}]"))
	awaitReady(t, s.virtual, s.namespace, 2)
	_, budget := s.sides(budgets, "web")
	budget.awaitField(t, int64(1), "spec", "minAvailable")
	ofSecrets := s.host.Record(t, s.Namespace, secrets)

	// This also changes which of the host's Secrets are watched.
	s.setRules(t, keyringRules)
	s.apply(t, deployment(5, "volumes: [{name: a, secret: {secretName: used}}]"))
	mirror, original := s.issue(t, "ring", "keys", "value")
	s.setRules(t, "")
	mirror.awaitGone(t)
	s.apply(t, keyring("too-late", "more"))
	awaitReady(t, s.virtual, s.namespace, 5)
	budget.awaitField(t, int64(4), "spec", "minAvailable")
	time.Sleep(quietSpell)

	_, tooLate := s.sides(keyrings, "too-late")
	harness.Expect(t, "a copy without a rule is absent", tooLate.absent(t), true)
	harness.Expect(t, "the original is absent", original.absent(t), false)
	harness.Expect(t, "deleted pods and budgets", named(ofPods, watch.Deleted), nil)
	harness.Expect(t, "changed and deleted Secrets", slices.Concat(named(ofSecrets, watch.Modified), named(ofSecrets, watch.Deleted)), nil)
	harness.Expect(t, "the most pods that a drain could ever have taken", ofPods.MostUnprotected(s.namespace), 1)
}

// The tenant has one of everything that a syncer might poll for: mirrors with and without originals, and a refusal.
func (s scene) idles(t *testing.T) {
	platform := s.platform(t)
	s.host.Apply(t, platform, secret("idle", "value"))
	s.setRules(t, fmt.Sprintf(`%s, imports: [{kind: Secret, from: %[2]s/idle, to: "*/idle"}, {kind: Secret, from: %[2]s/absent, to: "*/absent"}]`, keyringRules, platform))
	defer s.setRules(t, "")
	s.issue(t, "ring", "keys", "value")
	s.apply(t, keyring("unserved", "never-made"), claim("data"), ingress, denyAll, oneAtATime)
	s.mountedSecret(t, "idle").await(t)
	taken, stranger := s.sides(services, "taken")
	s.host.Apply(t, s.Namespace, service(stranger.name, "", 443))
	s.apply(t, service("taken", "", 80))
	s.awaitEventOn(t, taken, "NotOurs")
	if s.statusURL != "" {
		s.syncer.Kill()
		defer s.syncer.Restart(t)
		defer harness.Start(t, append(slices.Clone(s.syncerCommand), "--sweep-period", "1s")...).Kill()
		awaitStatus(t, s.statusURL+"/readyz", http.StatusOK)
	}

	// The counts are of both tenants, so this may have to wait for the other.
	activity := func() []int { return []int{s.callCount(t), requestCount(t, allWrites, s.host, s.virtual)} }
	harness.Eventually(t, "there has been a spell without calls and writes", func() error {
		before := activity()
		for began := time.Now(); time.Since(began) < *idleSpell; {
			time.Sleep(quietSpell / 2)
			if err := harness.Equal(activity(), before); err != nil {
				return err
			}
		}
		return nil
	})
}
