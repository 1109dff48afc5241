package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

func (s scene) mintsTokensIntoAnnotations(t *testing.T) {
	s.service.SetRules(t, "defaults: {pods: {tokensInSecrets: false}}")
	s.apply(t, pod("web"))
	virtual, host := s.sides(pods, "web")
	before := host.await(t)
	// The pod keeps its token when Secrets take over.
	s.service.SetRules(t, "")
	defer func() {
		harness.Expect(t, "the volumes", field(host.await(t), "spec", "volumes"), field(before, "spec", "volumes"))
	}()
	virtual.patch(t, `{"metadata": {"annotations": {"edited": "yes"}}}`)
	host.awaitField(t, "yes", "metadata", "annotations", "edited")

	tokens := tokenAnnotations(host.await(t))
	harness.Expect(t, "tokens", len(tokens), 1)
	harness.Check(t, s.checkToken(t, tokens[0], virtual))
}

func (s scene) mintsTokensIntoSecrets(t *testing.T) {
	virtual, host := s.sides(pods, "web")
	_, tokenSecret := s.sides(secrets, "web-sa-token")
	// The second pod has the first one's name, and must not get its token.
	for range 2 {
		s.apply(t, pod("web"))
		awaitReady(t, s.virtual, s.namespace, 1)
		stored, err := s.host.CoreV1().Secrets(s.Namespace).Get(t.Context(), tokenSecret.name, metav1.GetOptions{})
		harness.Check(t, err)
		harness.Expect(t, "tokens", len(stored.Data), 1)
		for _, token := range stored.Data {
			harness.Check(t, s.checkToken(t, string(token), virtual))
		}
		virtual.remove(t)
		host.awaitGone(t)
	}
	tokenSecret.awaitGone(t)
}

// checkToken asks the virtual API server whether a token is the pod's.
func (s scene) checkToken(t *testing.T, token string, pod place) error {
	review, err := s.virtual.AuthenticationV1().TokenReviews().Create(t.Context(),
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	user := review.Status.User
	return harness.Equal(
		append([]string{user.Username}, user.Extra["authentication.kubernetes.io/pod-uid"]...),
		[]string{"system:serviceaccount:" + s.namespace + ":default", string(pod.await(t).GetUID())})
}

// An API server grants no less than ten minutes, so the test makes the Secret look older instead of waiting.
func (s scene) renewsTokens(t *testing.T) {
	const lifetime = 1000 * time.Second
	s.apply(t, pod("web", "automountServiceAccountToken: false",
		"volumes: [{name: a, projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 1000}}]}}]"))
	awaitReady(t, s.virtual, s.namespace, 1)
	virtual, host := s.sides(pods, "web")
	_, stored := s.sides(secrets, "web-sa-token")
	uid, last := host.await(t).GetUID(), ""

	awaitNewToken := func(what string) {
		var token string
		harness.Eventually(t, what, func() error {
			stored, err := s.host.CoreV1().Secrets(s.Namespace).Get(t.Context(), stored.name, metav1.GetOptions{})
			harness.Check(t, err)
			harness.Expect(t, "tokens", len(stored.Data), 1)
			for _, value := range stored.Data {
				token = string(value)
			}
			return harness.Equal(token != last, true)
		})
		harness.Check(t, s.checkToken(t, token, virtual))
		harness.Expect(t, "the token's lifetime", lifetimeOf(t, token), lifetime)
		last = token
	}
	dueIn := func(wait time.Duration) time.Time {
		due := time.Now().Add(wait).Truncate(time.Second).UTC()
		issued := due.Add(-lifetime * 8 / 10)
		stored.patch(t, fmt.Sprintf(`{"metadata": {"annotations": {"vtranslate/issued-at": %q, "vtranslate/expires-at.0": %q}}}`,
			issued.Format(time.RFC3339), issued.Add(lifetime).Format(time.RFC3339)))
		return due
	}

	awaitNewToken("the pod has a token")
	due := dueIn(3 * time.Second)
	awaitNewToken("the token is renewed by the clock")
	harness.Expect(t, "it was renewed early", time.Now().Before(due), false)

	s.syncer.Kill()
	dueIn(0)
	s.syncer.Restart(t)
	awaitNewToken("a new syncer has renewed the token")
	harness.Expect(t, "the copy's uid", host.await(t).GetUID(), uid)
}

func lifetimeOf(t *testing.T, token string) time.Duration {
	payload, err := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	harness.Check(t, err)
	var claims struct{ Iat, Exp int64 }
	harness.Check(t, json.Unmarshal(payload, &claims))
	return time.Duration(claims.Exp-claims.Iat) * time.Second
}
