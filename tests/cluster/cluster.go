// Package cluster runs a real Kubernetes control plane on loopback, with simulated nodes or a real one.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// Options adjust a cluster.
type Options struct {
	// NoWebhooks turns admission webhooks off, for charts whose webhooks have no server here.
	NoWebhooks bool
	// RealNode runs containers, on one node. The process must have been started by tests/tools/real-node.
	RealNode bool
}

// Cluster is a running control plane.
type Cluster struct {
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	Config     *rest.Config
	Typed      kubernetes.Interface
	Dynamic    dynamic.Interface

	dir       string
	processes []*exec.Cmd
	cancel    context.CancelFunc
	audit     auditLog
}

// Start brings a cluster up, with its nodes and the storage classes "standard" (the default) and "late".
func Start(options Options) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "chartwave-cluster-")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	c := &Cluster{dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig"), cancel: cancel}
	if err := c.start(ctx, options); err != nil {
		err = errors.Join(err, c.logTails())
		c.Stop()
		return nil, fmt.Errorf("start the test cluster: %w", err)
	}
	return c, nil
}

// Stop ends the cluster's processes and deletes its files.
func (c *Cluster) Stop() {
	c.cancel()
	for _, process := range slices.Backward(c.processes) {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
	_ = os.RemoveAll(c.dir)
}

func (c *Cluster) start(ctx context.Context, options Options) error {
	services := "127.96.0.0/16"
	if options.RealNode {
		if services = realServices; os.Getenv("CHARTWAVE_REAL_NODE") != "inside" {
			return errors.New("a real node would change this machine's network; start the program with tests/tools/real-node")
		}
	}
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	etcd, peers := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	token, controllerToken := rand.Text(), rand.Text()
	certFile, keyFile, tokens := c.path("tls.crt"), c.path("tls.key"), c.path("tokens.csv")
	c.Config = &rest.Config{
		Host: "https://127.0.0.1:" + ports[2], BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
		QPS: -1, WarningHandlerWithContext: rest.NoWarnings{},
	}
	controllerConfig := c.KubeconfigFor(c.Config.Host, "")
	controllerConfig.AuthInfos["test"].Token = controllerToken
	apiserver := []string{
		"--etcd-servers", etcd, "--secure-port", ports[2], "--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1",
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", services,
		"--tls-cert-file", certFile, "--tls-private-key-file", keyFile, "--token-auth-file", tokens, "--authorization-mode", "RBAC",
		"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile, "--service-account-issuer", "https://127.0.0.1",
		"--kubelet-preferred-address-types", "InternalIP", "--allow-privileged", "--enable-priority-and-fairness=false",
	}
	apiserver = append(apiserver, "--audit-policy-file", c.path("audit.yaml"), "--audit-log-path", c.path("audit.json"), "--audit-log-maxsize", "0")
	if options.NoWebhooks {
		apiserver = append(apiserver, "--disable-admission-plugins", "MutatingAdmissionWebhook,ValidatingAdmissionWebhook")
	}
	err = errors.Join(
		os.WriteFile(certFile, certificate, 0o600), os.WriteFile(keyFile, key, 0o600),
		os.WriteFile(tokens, fmt.Appendf(nil, "%s,admin,admin,system:masters\n%s,%s,%[3]s,system:masters\n", token, controllerToken, controllerUser), 0o600),
		os.WriteFile(c.path("audit.yaml"), []byte(auditPolicy), 0o600),
		clientcmd.WriteToFile(controllerConfig, c.path("controllers")),
		clientcmd.WriteToFile(c.KubeconfigFor(c.Config.Host, ""), c.Kubeconfig),
		c.run("etcd", "--data-dir", c.path("etcd"), "--unsafe-no-fsync", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
			"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers),
		c.run("kube-apiserver", apiserver...),
	)
	if err != nil {
		return err
	}
	c.Typed, c.Dynamic = kubernetes.NewForConfigOrDie(c.Config), dynamic.NewForConfigOrDie(c.Config)
	if err := until(ctx, "the API server", func() error { return c.Typed.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() }); err != nil {
		return err
	}
	asController := rest.CopyConfig(c.Config)
	asController.BearerToken = controllerToken
	client := kubernetes.NewForConfigOrDie(asController)
	if startActors(ctx, client, options.RealNode); options.RealNode {
		err = c.startRealNode(ctx)
	} else {
		err = c.startSimulatedNodes(ctx, client, certificate, key)
	}
	if err != nil {
		return err
	}
	return c.startControllers(ctx)
}

func (c *Cluster) startControllers(ctx context.Context) error {
	common := []string{"--kubeconfig", c.path("controllers"), "--secure-port", "0", "--leader-elect=false", "--kube-api-qps", "5000", "--kube-api-burst", "10000"}
	err := errors.Join(
		c.run("kube-controller-manager", append(common, "--service-account-private-key-file", c.path("tls.key"), "--root-ca-file", c.path("tls.crt"),
			"--node-monitor-grace-period", "1h")...),
		c.run("kube-scheduler", common...),
		c.addStorageClasses(ctx),
	)
	if err != nil {
		return err
	}
	return until(ctx, "the nodes", func() error {
		nodes, err := c.Typed.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err == nil && (len(nodes.Items) == 0 || slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool { return len(node.Spec.Taints) > 0 })) {
			return errors.New("a node is not ready")
		}
		return err
	})
}

func (c *Cluster) addStorageClasses(ctx context.Context) error {
	var problems []error
	classes := map[string]storagev1.VolumeBindingMode{"standard": storagev1.VolumeBindingImmediate, "late": storagev1.VolumeBindingWaitForFirstConsumer}
	for name, mode := range classes {
		_, err := c.Typed.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{Name: name,
				Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": strconv.FormatBool(name == "standard")}},
			Provisioner: provisioner, VolumeBindingMode: &mode,
		}, metav1.CreateOptions{})
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// KubeconfigFor reaches the cluster at the given address, as the given user or else as its administrator.
func (c *Cluster) KubeconfigFor(address, user string) api.Config {
	return api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: address, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{"test": {Token: c.Config.BearerToken, Impersonate: user}},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) run(name string, args ...string) error {
	log, err := os.Create(c.path(name + ".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	process, err := tools.Command(name, args...)
	if err != nil {
		return err
	}
	process.Stdout, process.Stderr = log, log
	process.Env = append(os.Environ(), "KWOK_WORKDIR="+c.dir, "KUBECONFIG="+c.path("controllers"),
		"PATH="+tools.Bin()+string(os.PathListSeparator)+os.Getenv("PATH"))
	tools.EndWithParent(process)
	if err := process.Start(); err != nil {
		return err
	}
	c.processes = append(c.processes, process)
	return nil
}

func (c *Cluster) logTails() error {
	var tails []error
	logs, _ := filepath.Glob(c.path("*.log"))
	for _, log := range logs {
		content, _ := os.ReadFile(log)
		tails = append(tails, fmt.Errorf("%s ends:\n%s", filepath.Base(log), content[max(0, len(content)-1000):]))
	}
	return errors.Join(tails...)
}

func until(ctx context.Context, what string, check func() error) error {
	var last error
	if wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 3*time.Minute, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}) != nil {
		return fmt.Errorf("wait for %s: %w", what, last)
	}
	return nil
}

// listen takes a port from below the range that the kernel gives to clients, one of which could take it before a server starts there.
func listen() (listener net.Listener, err error) {
	for range 100 {
		if listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(20000+mathrand.IntN(12000))); err == nil {
			break
		}
	}
	return listener, err
}

// freePorts is for the servers that listen by themselves.
func freePorts(n int) (ports []string, err error) {
	for range n {
		listener, err := listen()
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports, nil
}
