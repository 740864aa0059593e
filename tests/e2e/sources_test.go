package e2e

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/registry"
	"k8s.io/client-go/util/cert"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

func private(user string, handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, password, _ := r.BasicAuth(); name != user || password != user+"-password" {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			http.Error(w, "sign in", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// ociRegistry serves the pull side of the OCI distribution protocol for one chart, at the tag 1.0.0.
func ociRegistry(archive []byte) http.Handler {
	config := []byte(`{"apiVersion": "v2", "name": "app", "version": "1.0.0"}`)
	digest := func(blob []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(blob)) }
	describe := func(mediaType string, blob []byte) string {
		return fmt.Sprintf(`{"mediaType": %q, "digest": %q, "size": %d}`, mediaType, digest(blob), len(blob))
	}
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	index := fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`,
		manifestType, describe(registry.ConfigMediaType, config), describe(registry.ChartLayerMediaType, archive))
	blobs := map[string][]byte{
		"1.0.0": index, digest(index): index, digest(config): config, digest(archive): archive, "list": []byte(`{"tags": ["1.0.0"]}`),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		blob, ok := blobs[filepath.Base(r.URL.Path)]
		if !ok {
			http.NotFound(w, r)
			return
		}
		if strings.Contains(r.URL.Path, "/manifests/") {
			w.Header().Set("Content-Type", manifestType)
		}
		w.Header().Set("Docker-Content-Digest", digest(blob))
		w.Header().Set("Content-Length", fmt.Sprint(len(blob)))
		_, _ = w.Write(blob)
	})
}

func wantingACertificate(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	return server
}

func newKeyring(t *testing.T) string {
	signer, err := openpgp.NewEntity("signer", "", "signer@example.com", nil)
	require.NoError(t, err)
	var keyring strings.Builder
	require.NoError(t, signer.SerializePrivate(&keyring, nil))
	return write(t, filepath.Join(t.TempDir(), "keyring.gpg"), keyring.String())
}

func TestChartsLoadFromPrivateRepositoriesAndRegistries(t *testing.T) {
	l := newLab(t).onCLI()
	l.chart(configMap("{{ .Release.Name }}", "{{ .Chart.Version }}"))
	packages := t.TempDir()
	keyring, stranger := newKeyring(t), newKeyring(t)
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0-beta"} {
		l.helm("package", l.dir, "--version", version, "-d", packages, "--sign", "--key", "signer", "--keyring", keyring)
	}
	l.helm("repo", "index", packages)
	archive, err := os.ReadFile(filepath.Join(packages, "app-1.0.0.tgz"))
	require.NoError(t, err)
	serve := func(start func(http.Handler) *httptest.Server, user string, handler http.Handler) *httptest.Server {
		server := start(private(user, handler))
		t.Cleanup(server.Close)
		return server
	}
	repository := serve(httptest.NewTLSServer, "repo", http.FileServer(http.Dir(packages)))
	plain, secure := serve(httptest.NewServer, "one", ociRegistry(archive)), serve(wantingACertificate, "two", ociRegistry(archive))
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: repository.Certificate().Raw}))
	certificate, key, err := cert.GenerateSelfSignedCertKey("client", nil, nil)
	require.NoError(t, err)
	signIn := func(user, repo string) Args {
		return Args{
			"repo": repo, "username": user, "password": user + "-password", "caFile": pulumi.NewStringAsset(ca),
			"certFile": pulumi.NewStringAsset(string(certificate)), "keyFile": pulumi.NewStringAsset(string(key)),
		}
	}
	known := write(t, filepath.Join(t.TempDir(), "repositories.yaml"), fmt.Sprintf(
		"repositories: [{name: ours, url: %q, username: repo, password: repo-password, caFile: %q}]", repository.URL, write(t, filepath.Join(t.TempDir(), "ca"), ca)))
	umbrella := l.otherChart()
	write(t, filepath.Join(umbrella, "Chart.yaml"),
		"apiVersion: v2\nname: umbrella\nversion: 1.0.0\ndependencies: [{name: app, version: 1.0.0, repository: '@ours'}]\n")
	served := httptest.NewRecorder()
	ociRegistry(archive).ServeHTTP(served, httptest.NewRequest(http.MethodGet, "/v2/charts/app/manifests/1.0.0", nil))
	pin := served.Header().Get("Docker-Content-Digest")
	charts := map[string]Args{
		"archive":  {"chart": filepath.Join(packages, "app-1.1.0.tgz")},
		"newest":   {"chart": "app", "verify": true, "keyring": pulumi.NewFileAsset(keyring), "repositoryOpts": signIn("repo", repository.URL)},
		"devel":    {"chart": "app", "devel": true, "repositoryOpts": signIn("repo", repository.URL)},
		"url":      {"chart": repository.URL + "/app-1.0.0.tgz", "repositoryOpts": signIn("repo", "")},
		"named":    {"chart": "ours/app", "version": "~1.0"},
		"umbrella": {"chart": umbrella, "dependencyUpdate": true},
		"plain":    {"chart": "oci://" + plain.Listener.Addr().String() + "/charts/app", "plainHttp": true, "repositoryOpts": signIn("one", "")},
		"pinned":   {"chart": "oci://" + plain.Listener.Addr().String() + "/charts/app@" + pin, "plainHttp": true, "repositoryOpts": signIn("one", "")},
		"secure":   {"chart": "oci://" + secure.Listener.Addr().String() + "/charts/app", "version": "1.0.0", "repositoryOpts": signIn("two", "")},
	}
	l.Program = func(ctx *pulumi.Context) error {
		for name, args := range charts {
			if _, err := stack.NewChart(ctx, stack.Chartwave, name, l.with(args)); err != nil {
				return err
			}
		}
		return nil
	}
	home := t.TempDir()
	l.Env = append(l.Env, "HOME="+home, "HELM_CONFIG_HOME=", "HELM_CACHE_HOME=", "HELM_DATA_HOME=", "DOCKER_CONFIG=", "HELM_REPOSITORY_CONFIG="+known)
	l.up()
	for name, version := range map[string]string{
		"archive": "1.1.0", "newest": "1.1.0", "devel": "2.0.0-beta", "url": "1.0.0", "named": "1.0.0", "umbrella": "1.0.0", "plain": "1.0.0", "secure": "1.0.0",
		"pinned": "1.0.0",
	} {
		assert.Equal(t, version, l.data("ConfigMap/"+name), name)
	}
	require.NoError(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error {
		assert.Equal(t, home, path, "nothing is written to the home directory")
		return err
	}))

	charts["plain"]["repositoryOpts"] = signIn("two", "")
	output := l.upFails()
	assert.Contains(t, output, "401")
	assert.NotContains(t, output, "two-password")

	charts["plain"]["repositoryOpts"], charts["newest"]["keyring"] = signIn("one", ""), pulumi.NewFileAsset(stranger)
	assert.Contains(t, l.upFails(), "signature made by unknown entity")
}

func TestARepositoryThatIsDownDoesNotBlockTheStack(t *testing.T) {
	l := newLab(t).onCLI()
	l.chart(configMap("settings", "v{{ .Values.version }}"))
	packages := t.TempDir()
	for _, version := range []string{"1.0.0", "1.1.0"} {
		l.helm("package", l.dir, "--version", version, "-d", packages)
	}
	l.helm("repo", "index", packages)
	var requests atomic.Int32
	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.FileServer(http.Dir(packages)).ServeHTTP(w, r)
	}))
	defer repository.Close()
	l.args["chart"], l.args["version"], l.args["repositoryOpts"] = "app", "1.0.0", Args{"repo": repository.URL}
	l.up()
	l.args["version"] = "1.1.0"
	l.up()
	requests.Store(0)
	l.up("--expect-no-changes")
	assert.Zero(t, requests.Load())

	repository.Close()
	l.args["version"] = "1.0.0"
	assert.Contains(t, l.up(), "warning: app: using the copy of app 1.0.0 that was pulled before", "the cache has what the record no longer does")

	require.NoError(t, os.RemoveAll(filepath.Join(l.Home, "pulumi", "chartwave")))
	assert.NotContains(t, l.up("--expect-no-changes"), "pulled before", "another machine has the record")
	l.args["values"] = Args{"version": 2}
	assert.Regexp(t, "pulled before: .*connection refused", l.up())
	assert.Equal(t, "v2", l.data("ConfigMap/settings"))
	l.destroy()
	assert.Empty(t, l.names("Secret"))
}

func TestAnUnknownCertificateAndAnotherHostAreTrustedOnlyOnRequest(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("{{ .Release.Name }}", ""))
	packages := t.TempDir()
	l.helm("package", l.dir, "-d", packages)
	archive, err := os.ReadFile(filepath.Join(packages, "app-1.0.0.tgz"))
	require.NoError(t, err)
	files := private("repo", http.FileServer(http.Dir(packages)))
	index, downloads, oci := httptest.NewTLSServer(files), httptest.NewTLSServer(files), httptest.NewTLSServer(ociRegistry(archive))
	for _, server := range []*httptest.Server{index, downloads, oci} {
		defer server.Close()
	}
	l.helm("repo", "index", packages, "--url", downloads.URL)

	l.args["chart"], l.args["repositoryOpts"] = "app", Args{"repo": index.URL, "username": "repo", "password": "repo-password"}
	assert.Contains(t, l.upFails(), "or set insecureSkipTlsVerify")
	l.args["insecureSkipTlsVerify"] = true
	assert.Contains(t, l.upFails(), "set passCredentials")
	l.args["passCredentials"] = true
	l.up()
	l.args["repositoryOpts"] = Args{"repo": "oci://" + oci.Listener.Addr().String() + "/charts"}
	l.up()
	l.live("ConfigMap/app")
}

func TestAnIndex(t *testing.T) {
	packaged := func(l *lab) (folder string, archive []byte) {
		l.chart(configMap("settings", "{{ .Values.version }}"))
		folder = l.t.TempDir()
		l.helm("package", l.dir, "-d", folder)
		l.helm("repo", "index", folder)
		archive, err := os.ReadFile(filepath.Join(folder, "app-1.0.0.tgz"))
		require.NoError(l.t, err)
		return folder, archive
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"that names another registry does not pass the password on": func(t *testing.T, l *lab) {
			folder, archive := packaged(l)
			var signedIn atomic.Bool
			other := httptest.NewServer(private("repo", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				signedIn.Store(true)
				ociRegistry(archive).ServeHTTP(w, r)
			})))
			defer other.Close()
			write(t, filepath.Join(folder, "index.yaml"), fmt.Sprintf(
				"apiVersion: v1\nentries: { app: [{ apiVersion: v2, name: app, version: 1.0.0, urls: ['oci://%s/charts/app:1.0.0'] }] }\n", other.Listener.Addr()))
			index := httptest.NewServer(private("repo", http.FileServer(http.Dir(folder))))
			defer index.Close()

			l.args["chart"], l.args["plainHttp"] = "app", true
			l.args["repositoryOpts"] = Args{"repo": index.URL, "username": "repo", "password": "repo-password"}
			assert.Contains(t, l.upFails(), "set passCredentials")
			assert.False(t, signedIn.Load())
			l.args["passCredentials"] = true
			l.up()
			assert.True(t, signedIn.Load())
		},
		"that is gone does not block a version that was pulled": func(t *testing.T, l *lab) {
			folder, _ := packaged(l)
			index := httptest.NewServer(http.FileServer(http.Dir(folder)))
			defer index.Close()
			l.args["chart"], l.args["version"], l.args["repositoryOpts"] = "app", "1.0.0", Args{"repo": index.URL}
			l.up()
			require.NoError(t, os.Remove(filepath.Join(folder, "index.yaml")))
			l.args["values"] = Args{"version": 2}
			assert.Regexp(t, "warning: app: using the copy of app 1.0.0 that was pulled before: .*404", l.up())
			assert.Equal(t, "2", l.data("ConfigMap/settings"))
		},
	})
}
