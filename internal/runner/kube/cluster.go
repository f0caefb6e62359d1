// Package kube reads and changes a Kubernetes cluster. It decides nothing.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl has this provider built in.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Cluster is a connection to one Kubernetes cluster.
type Cluster struct {
	// Context and Name are the kubeconfig's names for the context and its cluster. They are empty inside a pod.
	Context, Name string

	// MayWrite is asked before each request that could change the cluster.
	MayWrite func(context.Context) error

	Client    kubernetes.Interface
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    *restmapper.DeferredDiscoveryRESTMapper
	// trials holds the answers of TryApply.
	trials sync.Map
}

// Open reads the kubeconfig. It is never read again, so nothing that happens to the file can send the rest of a
// run to another cluster.
func Open(getenv func(string) string) (*Cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("The kubeconfig could not be read. %w", err)
	}
	c := &Cluster{Context: kubeconfig.CurrentContext}
	// Whoever set these expects Helm to follow them, and would get another cluster than they think.
	if getenv("HELM_KUBEAPISERVER") != "" || cmp.Or(getenv("HELM_KUBECONTEXT"), c.Context) != c.Context {
		return nil, errors.New("HELM_KUBECONTEXT or HELM_KUBEAPISERVER names another cluster than the current kube context. " +
			"Unset it, and choose the cluster with kubectl config use-context.")
	}
	switch {
	case c.Context != "":
		c.config, err = clientcmd.NewNonInteractiveClientConfig(*kubeconfig, c.Context, helmIdentity(getenv), rules).ClientConfig()
	case getenv("KUBERNETES_SERVICE_HOST") != "":
		c.config, err = rest.InClusterConfig()
	default:
		return nil, errors.New("kubectl has no current context. Set KUBECONFIG, or choose one with kubectl config use-context.")
	}
	if err != nil {
		return nil, fmt.Errorf("The kube context cannot be used. %w", err)
	}
	if current := kubeconfig.Contexts[c.Context]; current != nil {
		c.Name = current.Cluster
	}
	return c, c.connect()
}

// helmIdentity keeps the variables with which Helm is told to act as someone else.
func helmIdentity(getenv func(string) string) *clientcmd.ConfigOverrides {
	return &clientcmd.ConfigOverrides{AuthInfo: clientcmdapi.AuthInfo{
		Token: getenv("HELM_KUBETOKEN"), Impersonate: getenv("HELM_KUBEASUSER"),
		ImpersonateGroups: strings.FieldsFunc(getenv("HELM_KUBEASGROUPS"), func(char rune) bool { return char == ',' }),
	}}
}

func (c *Cluster) connect() error {
	// The API server has its own fairness, and a run makes few requests.
	c.config.QPS = -1
	c.config.WarningHandlerWithContext = warningHandler{}
	c.MayWrite = func(context.Context) error { return nil }
	c.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeGuard{next, c} })
	transport, err := rest.HTTPClientFor(c.config)
	if err != nil {
		return fmt.Errorf("The kube context cannot be used. %w", err)
	}
	var errTyped, errDynamic, errMetadata error
	c.Client, errTyped = kubernetes.NewForConfigAndClient(c.config, transport)
	c.dynamic, errDynamic = dynamic.NewForConfigAndClient(c.config, transport)
	c.metadata, errMetadata = metadata.NewForConfigAndClient(c.config, transport)
	if err := cmp.Or(errTyped, errDynamic, errMetadata); err != nil {
		return fmt.Errorf("The kube context cannot be used. %w", err)
	}
	c.discovery = memory.NewMemCacheClient(c.Client.Discovery())
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(c.discovery)
	return nil
}

// Unreadable words a failure to read the cluster.
func (c *Cluster) Unreadable(err error) error {
	where := ""
	if c.Context != "" {
		where = " of context " + c.Context
	}
	return fmt.Errorf("The runner could not read the cluster%s. Check the kube context, and that it has cluster-admin rights.\n%w", where, err)
}

// Getter gives Helm's library this connection, with a default namespace.
type Getter struct {
	Cluster   *Cluster
	Namespace string
}

// ToRESTConfig returns a copy of the connection's settings.
func (g Getter) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(g.Cluster.config), nil }

// ToDiscoveryClient returns the connection's cache of API groups.
func (g Getter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return g.Cluster.discovery, nil
}

// ToRESTMapper returns the connection's cache of kinds.
func (g Getter) ToRESTMapper() (meta.RESTMapper, error) { return g.Cluster.mapper, nil }

// ToRawKubeConfigLoader is asked only for the namespace, so it stands for no file.
func (g Getter) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: g.Namespace}})
}
