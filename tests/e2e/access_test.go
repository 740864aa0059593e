package e2e

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// These tests lose their way to the cluster.

func TestAnExpiredTokenIsNoUnreachableClusterAndBlocksNoDestroy(t *testing.T) {
	l := newLab(t).onCLI()
	l.create(serviceAccount("deployer"))
	l.create(role("deployer", `[{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }]`))
	l.create(roleBinding("deployer", "{ kind: ServiceAccount, name: deployer }"))
	accounts := shared.Typed.CoreV1().ServiceAccounts(l.ns)
	issued, err := accounts.CreateToken(t.Context(), "deployer", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(t, err)
	config := shared.KubeconfigFor(shared.Config.Host, "")
	config.AuthInfos["test"].Token = issued.Status.Token
	l.Program = func(ctx *pulumi.Context) error {
		return l.declare(ctx, kubeProvider(ctx, "cluster", Args{"kubeconfig": encode(t, config), "deleteUnreachable": true, "skipUpdateUnreachable": true}))
	}
	l.chart(configMap("settings", "v{{ .Values.version }}"), job("goodbye").hook("pre-delete"))
	l.up()
	l.args["values"] = Args{"version": 2}
	l.up()

	l.remove("ServiceAccount/deployer")
	expired := rest.AnonymousClientConfig(shared.Config)
	expired.BearerToken = issued.Status.Token
	l.eventually("the token has expired", func() bool {
		_, err := kubernetes.NewForConfigOrDie(expired).ServerVersion()
		return apierrors.IsUnauthorized(err)
	})
	assert.Contains(t, l.upFails(), "the cluster refuses the kubeconfig's credentials")
	assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview")), "add --run-program")
	l.resource("Uninstall", "")

	config = shared.KubeconfigFor(shared.Config.Host, "")
	l.destroy("--run-program")
	assert.Equal(t, []string{"goodbye"}, l.creations("Job"))
	assert.Empty(t, l.names("ConfigMap", "Secret"))
}

func TestSkipUpdateUnreachablePassesAChartOver(t *testing.T) {
	l := newLab(t).onCLI()
	proxy := l.throughProxy()
	l.Program = func(ctx *pulumi.Context) error {
		return l.declare(ctx, kubeProvider(ctx, "cluster", Args{"skipUpdateUnreachable": true}))
	}
	l.chart(deployment("web").versioned(), l.widgetCRD(), claim("data", "ReadWriteOnce").keep())
	l.up()
	before := l.uids("Deployment", "PersistentVolumeClaim")

	proxy.SetDown(true)
	l.args["values"] = Args{"version": 2}
	assert.Contains(t, l.previewAndUp(), "the chart is left as it is, as skipUpdateUnreachable asks")
	assert.EqualValues(t, 1, l.output("revision"))
	proxy.SetDown(false)
	l.up()
	assert.Equal(t, "app:2", l.image("Deployment/web"))
	assert.Equal(t, before, l.uids("Deployment", "PersistentVolumeClaim"))
	l.preview("--expect-no-changes")
}
