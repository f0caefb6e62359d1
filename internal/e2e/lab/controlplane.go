package lab

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const loopback = "127.0.0.1"

// controllers are the ones that a chart needs in order to become ready and to be removed.
var controllers = []string{
	"clusterrole-aggregation-controller",
	"daemonset-controller",
	"deployment-controller",
	"disruption-controller",
	"garbage-collector-controller",
	"job-controller",
	"namespace-controller",
	"persistentvolume-binder-controller",
	"persistentvolume-protection-controller",
	"persistentvolumeclaim-protection-controller",
	"replicaset-controller",
	"resourcequota-controller",
	"root-ca-certificate-publisher-controller",
	"serviceaccount-controller",
	"statefulset-controller",
}

// schedulerConfig takes the kubeconfig's path. The backoff has no flag, and a second is the least allowed.
const schedulerConfig = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 1000, burst: 1000}
leaderElection: {leaderElect: false}
podInitialBackoffSeconds: 1
podMaxBackoffSeconds: 1
`

// LimitedPriorityClass is admitted only in a namespace that has a quota for it, as the system's classes are on GKE.
const LimitedPriorityClass = "needs-a-quota"

const admissionConfig = `apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: ResourceQuota
    configuration:
      apiVersion: apiserver.config.k8s.io/v1
      kind: ResourceQuotaConfiguration
      limitedResources:
        - {resource: pods, matchScopes: [{scopeName: PriorityClass, operator: In, values: [` + LimitedPriorityClass + `]}]}
`

func (c *Cluster) start(ctx context.Context) (err error) {
	if c.dir, err = os.MkdirTemp("", "cloudpilot-lab-"); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{
		c.startEtcd, c.startAPIServer, c.startControllers, c.startScheduler, c.startKubelet, c.recordBaseline,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) startEtcd(ctx context.Context) error {
	port, err := freePort(ctx)
	if err != nil {
		return err
	}
	c.store = store{url: "http://" + net.JoinHostPort(loopback, port)}
	const peer = "http://" + loopback + ":0" // A lone member has no callers, so any port will do.
	return c.serve(ctx, "etcd", "ready to serve client requests",
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+c.store.url,
		"--advertise-client-urls="+c.store.url,
		"--listen-peer-urls="+peer,
		"--initial-advertise-peer-urls="+peer,
		"--initial-cluster=default="+peer,
		"--unsafe-no-fsync",
		// Even a lone member waits out an election before it serves.
		"--heartbeat-interval=50",
		"--election-timeout=250",
		// Reset is one transaction.
		"--max-txn-ops=100000",
	)
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	port, err := freePort(ctx)
	if err != nil {
		return err
	}
	server := "https://" + net.JoinHostPort(loopback, port)
	if err := c.writeCredentials(server); err != nil {
		return err
	}
	if err := os.WriteFile(c.path("admission.yaml"), []byte(admissionConfig), 0o600); err != nil {
		return err
	}
	err = c.serve(ctx, "kube-apiserver", "Serving securely on",
		"--admission-control-config-file="+c.path("admission.yaml"),
		"--etcd-servers="+c.store.url,
		"--bind-address="+loopback,
		"--advertise-address="+loopback,
		"--secure-port="+port,
		"--tls-cert-file="+c.path(certFile),
		"--tls-private-key-file="+c.path(keyFile),
		"--token-auth-file="+c.path(tokensFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer="+server,
		"--service-account-key-file="+c.path(keyFile),
		"--service-account-signing-key-file="+c.path(keyFile),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--allow-privileged",
		// A loopback address is not a valid endpoint.
		"--endpoint-reconciler-type=none",
		// New nodes get no not-ready taint, so no node controller has to remove it, and none asks for heartbeats.
		"--disable-admission-plugins=TaintNodesByCondition",
		// With no cache every read is current, and a new CRD is not answered with "retry in a second".
		"--watch-cache=false",
		"--etcd-compaction-interval=0",
		"--enable-priority-and-fairness=false",
	)
	if err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	return c.await(ctx, func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

func (c *Cluster) startControllers(context.Context) error {
	_, err := c.spawn("kube-controller-manager",
		"--kubeconfig="+c.Kubeconfig,
		"--controllers="+strings.Join(controllers, ","),
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=1000",
		"--kube-api-burst=1000",
		"--root-ca-file="+c.path(certFile),
		// A claim that lost a race with its volume waits for the next pass.
		"--pvclaimbinder-sync-period=1s",
		// The default is a system directory, which it would create.
		"--flex-volume-plugin-dir="+c.path("flex"),
	)
	return err
}

func (c *Cluster) startScheduler(context.Context) error {
	config := c.path("scheduler.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, schedulerConfig, c.Kubeconfig), 0o600); err != nil {
		return err
	}
	_, err := c.spawn("kube-scheduler", "--config="+config, "--secure-port=0")
	return err
}

func (c *Cluster) path(name string) string {
	return filepath.Join(c.dir, name)
}

// freePort returns a port that was free a moment ago. New starts over if it is taken meanwhile.
func freePort(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
