package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	cached "k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
)

var errOriginalGone = errors.New("is gone, or has been replaced")

// cluster is one of the two API servers.
type cluster struct {
	vtranslate.API
	config *rest.Config
	client rest.Interface
	// watched is the same API server, for an engine.
	watched *engine.Cluster
}

func newCluster(side string, kubeconfig []byte) (*cluster, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("the %s kubeconfig: %w", side, err)
	}
	// A hook has no time to queue. vcluster's workers and ours bound the load.
	config.QPS, config.UserAgent = -1, "vtranslate-vcluster-plugin"
	inJSON := dynamic.ConfigFor(config)
	inJSON.ContentType, inJSON.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	client, clientErr := rest.UnversionedRESTClientFor(inJSON)
	groups, groupsErr := discovery.NewDiscoveryClientForConfig(config)
	watched, watchedErr := engine.NewCluster(config)
	if err := errors.Join(clientErr, groupsErr, watchedErr); err != nil {
		return nil, fmt.Errorf("the %s kubeconfig: %w", side, err)
	}
	return &cluster{config: config, client: client, watched: watched, API: vtranslate.API{
		Mapper: restmapper.NewDeferredDiscoveryRESTMapper(cached.NewMemCacheClient(groups)),
		Resource: func(resource schema.GroupVersionResource, namespace string) vtranslate.Resource {
			return dynamic.New(client).Resource(resource).Namespace(namespace)
		},
	}}, nil
}

func (c *cluster) request(method string, kind *kind, namespace string) *rest.Request {
	root := "/apis"
	if kind.Group == "" {
		root = "/api"
	}
	return c.client.Verb(method).AbsPath(root, kind.Group, kind.Version).Namespace(namespace).Resource(kind.resource)
}

func send(ctx context.Context, request *rest.Request) (string, error) {
	result := request.Do(ctx)
	body, _ := result.Raw()
	return string(body), result.Error()
}

func (c *cluster) get(ctx context.Context, of name) (*object, error) {
	json, err := send(ctx, c.request(http.MethodGet, of.kind, of.namespace).Name(of.name))
	if err != nil {
		return nil, err
	}
	return of.parse(json), nil
}

// originalOf reads the virtual object that vcluster made a copy from. A Service may have none yet, and then it is nil.
func (c *cluster) originalOf(ctx context.Context, host *object) (*object, error) {
	virtual, err := c.get(ctx, host.original())
	uid := host.identity("uid")
	switch isGone := apierrors.IsNotFound(err) || err == nil && uid != "" && uid != virtual.uid; {
	case isGone && host.kind == services:
		return nil, nil
	case isGone:
		return nil, fmt.Errorf("the virtual %s %w", host.original(), errOriginalGone)
	case err != nil:
		return nil, fmt.Errorf("reading the virtual %s: %w", host.original(), err)
	default:
		return virtual, nil
	}
}

// eachCopy lists those that vcluster syncs for a tenant.
func (c *cluster) eachCopy(ctx context.Context, kind *kind, tenant vtranslate.Tenant, see func(*object)) error {
	selector := markerLabel + "=" + tenant.Name + ",!" + controllerLabel
	for next := ""; ; {
		request := c.request(http.MethodGet, kind, tenant.Namespace).Param("labelSelector", selector)
		page, err := send(ctx, request.Param("limit", "250").Param("continue", next))
		if err != nil {
			return fmt.Errorf("listing the host's %s: %w", kind.resource, err)
		}
		for _, item := range gjson.Get(page, "items").Array() {
			if held := kind.parse(item.Raw); held.isCopy() {
				see(held)
			}
		}
		if next = gjson.Get(page, "metadata.continue").Str; next == "" {
			return nil
		}
	}
}

// patch sends a merge patch, if there is one, for this very version of an object.
func (c *cluster) patch(ctx context.Context, target *object, patch []byte) error {
	if len(patch) == 0 {
		return nil
	}
	patch, err := sjson.SetBytes(patch, "metadata.resourceVersion", target.version)
	if err != nil {
		return err
	}
	return c.write(ctx, target.name, types.MergePatchType, patch)
}

// write goes under the field manager by which the service tells our keys from the host's.
func (c *cluster) write(ctx context.Context, target name, patchType types.PatchType, patch []byte) error {
	request := c.request(http.MethodPatch, target.kind, target.namespace).Name(target.name).Param("fieldManager", vtranslate.FieldManager)
	if patchType == types.ApplyPatchType {
		request.Param("force", "true")
	}
	_, err := send(ctx, request.SetHeader("Content-Type", string(patchType)).Body(patch))
	return err
}
