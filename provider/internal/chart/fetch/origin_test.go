package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certutil "k8s.io/client-go/util/cert"
)

func TestAWrongNameAWrongVersionAndAnOutageAreToldApart(t *testing.T) {
	var index strings.Builder
	for _, version := range []string{"1.0.0", "1.1.0", "1.2.0", "1.10.0", "2.0.0", "2.1.0", "3.0.0"} {
		fmt.Fprintf(&index, "{apiVersion: v2, name: redis, version: %s, urls: [redis.tgz]},", version)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.Contains(path, "/down/"):
			w.WriteHeader(http.StatusNotImplemented)
		case strings.Contains(path, "/private/"):
			w.WriteHeader(http.StatusForbidden)
		case path == "/index.yaml":
			fmt.Fprintf(w, "{apiVersion: v1, entries: {redis: [%s]}}", index.String())
		case path == "/v2/charts/redis/tags/list":
			fmt.Fprint(w, `{"tags": ["1.0.0", "1.1.0"]}`)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	config := filepath.Join(t.TempDir(), "repositories.yaml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, "repositories: [{name: ours, url: %q}]", server.URL), 0o600))
	oci := "oci://" + server.Listener.Addr().String()

	for _, c := range []struct {
		source      Source
		says        string
		unavailable bool
	}{
		{Source{Repo: server.URL, Chart: "reddis"}, `has no chart of that name; the nearest is "redis"`, false},
		{Source{Repo: server.URL, Chart: "redis", Version: "1.11.0"}, `no version "1.11.0" of it; the nearest are 1.2.0, 1.10.0, 2.0.0, 2.1.0, 3.0.0`, false},
		{Source{Repo: server.URL, Chart: "redis", Version: "~0.9"}, "the nearest are 1.0.0, 1.1.0, 1.2.0", false},
		{Source{Chart: "ours/reddis"}, "has no chart of that name", false},
		{Source{Chart: "ours/redis", Version: "9.0.0"}, "2.1.0, 3.0.0. If it is new", false},
		{Source{Chart: oci + "/charts/reddis", Version: "1.0.0"}, "has no chart of that name", false},
		{Source{Chart: oci + "/charts/redis", Version: "1.2.0"}, "the nearest are 1.0.0, 1.1.0", false},
		{Source{Repo: server.URL + "/private/", Chart: "redis"}, "403", false},
		{Source{Repo: server.URL + "/down/", Chart: "redis"}, "501", true},
		{Source{Chart: oci + "/down/redis"}, "501", true},
	} {
		c.source.PlainHTTP, c.source.Paths = true, HelmPaths{RepositoryConfig: config, RepositoryCache: t.TempDir()}
		_, err := Load(t.Context(), c.source)
		assert.ErrorContains(t, err, c.says)
		assert.Equal(t, c.unavailable, errors.Is(err, ErrUnavailable), "%v", err)
	}
}

func TestOnlyOneVersionIsExact(t *testing.T) {
	for given, exact := range map[string]bool{
		"app 1.2.3": true, "app v1.2.3-rc.1": true, "oci://host:5000/app:1.2.3 ": true, "oci://host/app@sha256:ab ": true,
		"app ": false, "app 1.2": false, "app ~1.2.3": false, "oci://host:5000/app ": false, "https://host/latest.tgz ": false,
	} {
		chart, version, _ := strings.Cut(given, " ")
		assert.Equal(t, exact, Source{Chart: chart, Version: version}.Exact(), given)
	}
}

func TestAClientsKeyIsInNoFile(t *testing.T) {
	cert, key, err := certutil.GenerateSelfSignedCertKey("client", nil, nil)
	require.NoError(t, err)
	f, err := newFetcher(Source{Chart: "app", Repo: "https://127.0.0.1:1", CA: cert, Cert: cert, Key: key})
	require.NoError(t, err)
	defer f.close()
	files, err := os.ReadDir(f.scratch)
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(f.scratch, file.Name()))
		require.NoError(t, err)
		assert.NotContains(t, string(content), "PRIVATE KEY")
	}
}
