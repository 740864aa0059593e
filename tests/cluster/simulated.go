package cluster

import (
	"context"
	"crypto/tls"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

//go:embed stages.yaml
var stages string

// startSimulatedNodes adds three nodes, whose kubelet KWOK plays.
func (c *Cluster) startSimulatedNodes(ctx context.Context, client kubernetes.Interface, certificate, key []byte) error {
	port, err := serveLogs(ctx, client, certificate, key)
	problems := []error{
		err, os.WriteFile(c.path("stages.yaml"), []byte(strings.ReplaceAll(stages, "KUBELET_PORT", strconv.Itoa(port))), 0o600),
		c.run("kwok", "--kubeconfig", c.path("controllers"), "--config", c.path("stages.yaml"), "--manage-all-nodes", "--node-ip", "127.0.0.1",
			"--cidr", "10.244.0.1/16"),
	}
	for i := range 3 {
		name := fmt.Sprint("node-", i)
		_, err := c.Typed.CoreV1().Nodes().Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"},
		}}, metav1.CreateOptions{})
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// serveLogs answers for the kubelet with a pod's annotation sim/log. It returns its port.
func serveLogs(ctx context.Context, client kubernetes.Interface, certificate, key []byte) (int, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return 0, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}})
	if err != nil {
		return 0, err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		if pod, err := client.CoreV1().Pods(r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{}); err == nil {
			fmt.Fprint(w, pod.Annotations["sim/log"])
		}
	})
	kubelet := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = kubelet.Serve(listener) }()
	context.AfterFunc(ctx, func() { _ = kubelet.Close() })
	return listener.Addr().(*net.TCPAddr).Port, nil
}
