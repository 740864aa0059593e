package publish

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// registries stands in for GitHub, npm and PyPI, as far as gh, npm and uv use them to publish.
type registries struct {
	url string

	mu sync.Mutex
	// down are beginnings of requests, such as "PUT /npm", that are refused.
	down     []string
	releases []*release
	// npm maps versions to their archives, and pypi the names of files to their content.
	npm, pypi map[string][]byte
	// changes counts the requests that have changed anything.
	changes int
}

type release struct {
	id    int
	tag   string
	draft bool
	files map[string][]byte
}

const repository = "/repos/chartwave/pulumi-chartwave"

func newRegistries(t *testing.T) *registries {
	r := &registries{npm: map[string][]byte{}, pypi: map[string][]byte{}}
	routes := http.NewServeMux()
	r.routeGitHub(routes)
	r.routeNPM(routes)
	routes.HandleFunc("POST /pypi/", r.uploadWheel)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if slices.ContainsFunc(r.down, func(prefix string) bool { return strings.HasPrefix(request.Method+" "+request.URL.Path, prefix) }) {
			http.Error(w, "out of order", http.StatusForbidden)
			return
		}
		routes.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *registries) refuse(requests ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = requests
}

func answer(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}

func (r *registries) describe(release *release) map[string]any {
	assets := []any{}
	for name := range release.files {
		assets = append(assets, map[string]any{"name": name, "url": fmt.Sprintf("%s/files/%d/%s", r.url, release.id, name)})
	}
	return map[string]any{
		"id": release.id, "tag_name": release.tag, "draft": release.draft, "assets": assets,
		"url": fmt.Sprintf("%s%s/releases/%d", r.url, repository, release.id), "upload_url": fmt.Sprintf("%s/files/%d{?name,label}", r.url, release.id),
	}
}

func (r *registries) routeGitHub(routes *http.ServeMux) {
	// one handles the requests that name a release, by its id or, once it is published, by its tag.
	one := func(pattern string, handle func(http.ResponseWriter, *http.Request, *release)) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			i := slices.IndexFunc(r.releases, func(release *release) bool {
				return strconv.Itoa(release.id) == request.PathValue("id") || !release.draft && release.tag == request.PathValue("tag")
			})
			if i < 0 {
				http.NotFound(w, request)
				return
			}
			if request.Method != http.MethodGet && request.Method != http.MethodHead {
				r.changes++
			}
			handle(w, request, r.releases[i])
		})
	}
	routes.HandleFunc("POST /graphql", func(w http.ResponseWriter, request *http.Request) {
		found := map[string]any{"release": nil}
		if query, _ := io.ReadAll(request.Body); bytes.Contains(query, []byte("ref(")) {
			found = map[string]any{"ref": map[string]any{"id": "tag"}}
		}
		answer(w, map[string]any{"data": map[string]any{"repository": found}})
	})
	routes.HandleFunc("GET "+repository+"/releases", func(w http.ResponseWriter, _ *http.Request) {
		all := []any{}
		for _, release := range r.releases {
			all = append(all, r.describe(release))
		}
		answer(w, all)
	})
	routes.HandleFunc("POST "+repository+"/releases", func(w http.ResponseWriter, request *http.Request) {
		var asked struct {
			Tag   string `json:"tag_name"`
			Draft bool
		}
		_ = json.NewDecoder(request.Body).Decode(&asked)
		r.changes++
		r.releases = append(r.releases, &release{id: r.changes, tag: asked.Tag, draft: asked.Draft, files: map[string][]byte{}})
		answer(w, r.describe(r.releases[len(r.releases)-1]))
	})
	one("GET "+repository+"/releases/tags/{tag}", func(w http.ResponseWriter, _ *http.Request, release *release) { answer(w, r.describe(release)) })
	one("PATCH "+repository+"/releases/{id}", func(w http.ResponseWriter, _ *http.Request, release *release) {
		release.draft = false
		answer(w, r.describe(release))
	})
	one("DELETE "+repository+"/releases/{id}", func(w http.ResponseWriter, _ *http.Request, gone *release) {
		r.releases = slices.DeleteFunc(r.releases, func(release *release) bool { return release == gone })
		w.WriteHeader(http.StatusNoContent)
	})
	one("POST /files/{id}", func(w http.ResponseWriter, request *http.Request, release *release) {
		release.files[request.URL.Query().Get("name")], _ = io.ReadAll(request.Body)
		answer(w, map[string]any{})
	})
	one("GET /files/{id}/{name}", func(w http.ResponseWriter, request *http.Request, release *release) {
		_, _ = w.Write(release.files[request.PathValue("name")])
	})
}

// The tokens of npm's two kinds of publisher.
const maintainer, workflow = "maintainer", "workflow"

func (r *registries) routeNPM(routes *http.ServeMux) {
	routes.HandleFunc("GET /npm/{package}", func(w http.ResponseWriter, request *http.Request) {
		versions, latest := map[string]any{}, ""
		for version := range r.npm {
			versions[version], latest = map[string]any{"name": request.PathValue("package"), "version": version}, max(latest, version)
		}
		if latest == "" {
			http.NotFound(w, request)
			return
		}
		answer(w, map[string]any{"name": request.PathValue("package"), "versions": versions, "dist-tags": map[string]any{"latest": latest}})
	})
	routes.HandleFunc("PUT /npm/{package}", func(w http.ResponseWriter, request *http.Request) {
		var sent struct {
			Tags        map[string]string                `json:"dist-tags"`
			Attachments map[string]struct{ Data []byte } `json:"_attachments"`
		}
		_ = json.NewDecoder(request.Body).Decode(&sent)
		switch version := sent.Tags["latest"]; {
		case len(r.npm) == 0 && request.Header.Get("Authorization") != "Bearer "+maintainer:
			http.NotFound(w, request)
		case r.npm[version] != nil:
			http.Error(w, "a version cannot be published twice", http.StatusForbidden)
		default:
			for _, attachment := range sent.Attachments {
				r.npm[version] = attachment.Data
			}
			r.changes++
			answer(w, map[string]any{})
		}
	})
}

// uploadWheel passes over a file that it has, and refuses another of the same name, as PyPI does.
func (r *registries) uploadWheel(w http.ResponseWriter, request *http.Request) {
	file, header, err := request.FormFile("content")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	defer file.Close()
	content, _ := io.ReadAll(file)
	switch had := r.pypi[header.Filename]; {
	case had == nil:
		r.pypi[header.Filename] = content
		r.changes++
	case !bytes.Equal(had, content):
		http.Error(w, "File already exists", http.StatusBadRequest)
	}
}
