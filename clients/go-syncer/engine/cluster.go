package engine

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	pageSize = 500
	// A watch lasts between this and twice as long, so that one which has silently died is replaced.
	shortestWatch = 5 * time.Minute
)

// errVanished means that an API server has no such path, which says nothing about any object.
var errVanished = errors.New("the API server no longer serves this version of the kind")

// Cluster is an API server, spoken to in JSON that is never decoded.
type Cluster struct {
	client    rest.Interface
	discovery discovery.DiscoveryInterface
	catalog   atomic.Pointer[catalog]
}

// NewCluster does not call the API server yet.
func NewCluster(config *rest.Config) (*Cluster, error) {
	config = dynamic.ConfigFor(config)
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{client: client}
	cluster.catalog.Store(&catalog{})
	cluster.discovery, err = discovery.NewDiscoveryClientForConfig(config)
	return cluster, err
}

// request addresses the objects of ref's kind, version and namespace.
func (c *Cluster) request(method string, ref *vtranslate.ObjectRef) (*rest.Request, error) {
	kind, version := kindOf(ref), versionOf(ref)
	served, err := c.catalog.Load().find(kind, version)
	if err != nil {
		return nil, err
	}
	root := "/apis"
	if kind.Group == "" {
		root = "/api"
	}
	return c.client.Verb(method).AbsPath(root, kind.Group, version).
		NamespaceIfScoped(ref.GetNamespace(), served.namespaced && ref.GetNamespace() != "").Resource(served.plural), nil
}

// selection is a request for the set that ref stands for. A role can allow one by name and no other.
func (c *Cluster) selection(ref *vtranslate.ObjectRef) (*rest.Request, error) {
	request, err := c.request(http.MethodGet, ref)
	if err != nil {
		return nil, err
	}
	if name := ref.GetName(); name != "" {
		request.Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", name).String())
	}
	return request.Param("labelSelector", ref.GetLabelSelector()), nil
}

// unlessVanished keeps a version that is no longer served from being taken for objects that are gone.
func unlessVanished(err error) error {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if ok && apierrors.IsNotFound(err) && (apierrors.IsUnexpectedServerError(err) || status.ErrStatus.Details == nil || status.ErrStatus.Details.Name == "") {
		return errVanished
	}
	return err
}

func do(ctx context.Context, request *rest.Request) (string, error) {
	result := request.Do(ctx)
	body, _ := result.Raw()
	return string(body), result.Error()
}

// get returns "" for an object that does not exist.
func (c *Cluster) get(ctx context.Context, ref *vtranslate.ObjectRef, subresource string) (string, error) {
	request, err := c.request(http.MethodGet, ref)
	if err != nil {
		return "", err
	}
	object, err := do(ctx, request.Name(ref.GetName()).SubResource(strings.Fields(subresource)...))
	if subresource == "" {
		err = unlessVanished(err)
	}
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	return object, err
}

// list returns the resourceVersion to watch from.
func (c *Cluster) list(ctx context.Context, ref *vtranslate.ObjectRef, see func(object string)) (version string, err error) {
	for next := ""; ; {
		request, err := c.selection(ref)
		if err != nil {
			return "", err
		}
		page, err := do(ctx, request.Param("limit", strconv.Itoa(pageSize)).Param("continue", next))
		if err != nil {
			return "", unlessVanished(err)
		}
		for _, item := range gjson.Get(page, "items").Array() {
			// The items of a built-in kind lack their kind. Neither form holds on to the page.
			if item.Get("kind").Exists() {
				see(strings.Clone(item.Raw))
			} else {
				see(fmt.Sprintf(`{"kind":%q,"apiVersion":%q,%s`, ref.GetKind(), ref.GetApiVersion(), item.Raw[1:]))
			}
		}
		metadata := gjson.Get(page, "metadata")
		if next = metadata.Get("continue").Str; next == "" {
			return strings.Clone(metadata.Get("resourceVersion").Str), nil
		}
	}
}

// watch follows the changes after a version until the API server ends the watch.
func (c *Cluster) watch(ctx context.Context, ref *vtranslate.ObjectRef, version string, opened func(), see func(change, object string)) error {
	request, err := c.selection(ref)
	if err != nil {
		return err
	}
	length := shortestWatch + rand.N(shortestWatch)
	ctx, cancel := context.WithTimeout(ctx, length+time.Minute)
	defer cancel()
	stream, err := request.Param("watch", "true").Param("resourceVersion", version).
		Param("allowWatchBookmarks", "true").Param("timeoutSeconds", strconv.Itoa(int(length.Seconds()))).Stream(ctx)
	if err != nil {
		return unlessVanished(err)
	}
	defer func() { _ = stream.Close() }()
	opened()
	for lines := bufio.NewReaderSize(stream, 32<<10); ; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		change, object := gjson.Get(line, "type").Str, gjson.Get(line, "object").Raw
		if change == "ERROR" {
			var status metav1.Status
			return errors.Join(json.Unmarshal([]byte(object), &status), apierrors.FromObject(&status))
		}
		see(change, object)
	}
}

// write returns what came back, or "" if that says that the object is gone.
func (c *Cluster) write(ctx context.Context, target *vtranslate.ObjectRef, write *vtranslatev1.Write) (string, error) {
	method, ok := map[vtranslatev1.Verb]string{
		vtranslatev1.Verb_VERB_CREATE: http.MethodPost,
		vtranslatev1.Verb_VERB_PATCH:  http.MethodPatch,
		vtranslatev1.Verb_VERB_DELETE: http.MethodDelete,
	}[write.GetVerb()]
	if !ok {
		return "", vtranslate.ErrUnknownVerb
	}
	request, err := c.request(method, target)
	if err != nil {
		return "", err
	}
	request.SubResource(strings.Fields(write.GetSubresource())...).Body(write.GetBody().GetJson()).SetHeader("Content-Type", runtime.ContentTypeJSON)
	if method != http.MethodPost || write.GetSubresource() != "" {
		request.Name(target.GetName())
	}
	if method == http.MethodPatch {
		request.SetHeader("Content-Type", string(types.MergePatchType))
	}
	if method != http.MethodDelete {
		return do(ctx, request.Param("fieldManager", vtranslate.FieldManager))
	}
	result, err := do(ctx, request)
	if metadata := gjson.Get(result, "metadata"); metadata.Get("deletionGracePeriodSeconds").Int() == 0 && !metadata.Get("finalizers.0").Exists() {
		return "", err
	}
	return result, err
}
