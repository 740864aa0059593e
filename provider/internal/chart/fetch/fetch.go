package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/downloader"
	"helm.sh/helm/v3/pkg/getter"
	"helm.sh/helm/v3/pkg/helmpath"
	"helm.sh/helm/v3/pkg/registry"
	"helm.sh/helm/v3/pkg/repo"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/homedir"
)

// Source says where a chart is and how to get at it.
type Source struct {
	// Chart is a folder, an archive, a URL, "repo/name", an oci:// reference, or a name in Repo.
	Chart            string
	Version          string
	Devel            bool
	PlainHTTP        bool
	DependencyUpdate bool
	Verify           bool
	// Insecure accepts any certificate. PassCredentials gives the password to whichever host the index names.
	Insecure, PassCredentials bool
	Repo                      string
	Username                  string
	Password                  string
	// Keyring, CA, Cert and Key are file contents.
	Keyring, CA, Cert, Key []byte
	Paths                  HelmPaths
}

// HelmPaths override where the user's Helm configuration is read from.
type HelmPaths struct {
	Plugins          string `json:"pluginsPath"`
	RegistryConfig   string `json:"registryConfigPath"`
	RepositoryConfig string `json:"repositoryConfigPath"`
	RepositoryCache  string `json:"repositoryCache"`
}

// fetcher downloads one chart. It reads the user's Helm configuration, but writes only to a scratch folder.
type fetcher struct {
	Source
	settings        *cli.EnvSettings
	registry        *registry.Client
	scratch         string
	keyring, caFile string
	getters         getter.Providers
	// archive is what was downloaded, if anything.
	archive []byte
}

func newFetcher(source Source) (*fetcher, error) {
	scratch, err := os.MkdirTemp("", "chartwave-")
	if err != nil {
		return nil, err
	}
	f := &fetcher{Source: source, settings: cli.New(), scratch: scratch}
	f.settings.PluginsDirectory = cmp.Or(source.Paths.Plugins, f.settings.PluginsDirectory)
	f.settings.RegistryConfig = cmp.Or(source.Paths.RegistryConfig, f.settings.RegistryConfig)
	f.settings.RepositoryConfig = cmp.Or(source.Paths.RepositoryConfig, f.settings.RepositoryConfig)
	f.settings.RepositoryCache = cmp.Or(source.Paths.RepositoryCache, f.settings.RepositoryCache)
	if f.Insecure {
		f.CA = nil
	}
	if f.Version == "" && f.Devel {
		f.Version = ">0.0.0-0"
	}
	if registry.IsOCI(f.Repo) {
		f.Chart, f.Repo = strings.TrimSuffix(f.Repo, "/")+"/"+f.Chart, ""
	}
	f.keyring = filepath.Join(cmp.Or(os.Getenv("GNUPGHOME"), filepath.Join(homedir.HomeDir(), ".gnupg")), "pubring.gpg")
	err = errors.Join(f.spill(&f.keyring, "keyring", f.Keyring), f.spill(&f.caFile, "ca", f.CA), f.setGetters())
	if err == nil {
		f.registry, err = f.newRegistryClient(true)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *fetcher) close() { _ = os.RemoveAll(f.scratch) }

// setGetters hands Helm a client's certificate in memory. In a file, its key would outlast a kill.
func (f *fetcher) setGetters() error {
	f.getters = getter.All(f.settings)
	if f.Cert == nil && f.Key == nil {
		return nil
	}
	config, err := rest.TLSConfigFor(f.tlsConfig())
	if err != nil {
		return fmt.Errorf("repositoryOpts: %w", err)
	}
	f.getters = getter.All(f.settings, getter.WithTransport(&http.Transport{TLSClientConfig: config, Proxy: http.ProxyFromEnvironment, DisableCompression: true}))
	return nil
}

func (f *fetcher) tlsConfig() *rest.Config {
	return &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: f.CA, CertData: f.Cert, KeyData: f.Key, Insecure: f.Insecure}}
}

// spill writes content that is no secret, and that Helm takes only by path.
func (f *fetcher) spill(path *string, name string, content []byte) error {
	if content == nil {
		return nil
	}
	*path = filepath.Join(f.scratch, name)
	return os.WriteFile(*path, content, 0o600)
}

// newRegistryClient makes a client that gives the repository's password, if at all, to any host that asks.
func (f *fetcher) newRegistryClient(withPassword bool) (*registry.Client, error) {
	options := []registry.ClientOption{
		registry.ClientOptEnableCache(true),
		registry.ClientOptCredentialsFile(f.settings.RegistryConfig),
	}
	if withPassword || f.PassCredentials {
		options = append(options, registry.ClientOptBasicAuth(f.Username, f.Password))
	}
	if f.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	if f.CA != nil || f.Cert != nil || f.Insecure {
		transport, err := rest.TransportFor(f.tlsConfig())
		if err != nil {
			return nil, fmt.Errorf("repositoryOpts: %w", err)
		}
		options = append(options, registry.ClientOptHTTPClient(&http.Client{Transport: transport}))
	}
	return registry.NewClient(options...)
}

// locate returns the local path of the chart.
func (f *fetcher) locate() (string, error) {
	name := strings.TrimSpace(f.Chart)
	if _, err := os.Stat(name); err == nil && f.Repo == "" {
		if f.Verify {
			if _, err := downloader.VerifyChart(name, f.keyring); err != nil {
				return "", fmt.Errorf("verify it: %w", err)
			}
		}
		return filepath.Abs(name)
	}
	if filepath.IsAbs(name) || strings.HasPrefix(name, ".") {
		absolute, _ := filepath.Abs(name)
		return "", fmt.Errorf("there is no folder or archive at %s", absolute)
	}
	download := downloader.ChartDownloader{
		Out: io.Discard, Keyring: f.keyring, Getters: f.getters, RegistryClient: f.registry,
		RepositoryConfig: f.settings.RepositoryConfig, RepositoryCache: f.settings.RepositoryCache,
		Options: []getter.Option{
			getter.WithTLSClientConfig("", "", f.caFile), getter.WithPlainHTTP(f.PlainHTTP),
			getter.WithBasicAuth(f.Username, f.Password), getter.WithRegistryClient(f.registry),
			getter.WithInsecureSkipVerifyTLS(f.Insecure), getter.WithPassCredentialsAll(f.PassCredentials),
		},
	}
	if f.Verify {
		download.Verify = downloader.VerifyAlways
	}
	var err error
	switch {
	case f.Repo != "":
		name, err = f.findInRepo(name, &download)
	case !strings.Contains(name, "://"):
		err = f.findNamedRepo(name, &download)
	case !registry.IsOCI(name):
		f.borrowCredentials(name, &download)
	}
	if err != nil {
		return "", err
	}
	path, _, err := download.DownloadTo(name, f.Version, f.scratch)
	if err != nil {
		return "", cmp.Or(f.whichIsMissing(name, download.RepositoryCache, err), err)
	}
	f.archive, err = os.ReadFile(path)
	return path, err
}

// whichIsMissing tells a wrong name from a wrong version after Helm has failed. It returns nil if it was neither.
func (f *fetcher) whichIsMissing(name, indexes string, cause error) error {
	if address, isOCI := strings.CutPrefix(name, "oci://"); isOCI && notFound.MatchString(cause.Error()) && !unauthorized.MatchString(cause.Error()) {
		tags, err := f.registry.Tags(address)
		if err == nil && len(tags) > 0 && !slices.Contains(tags, f.Version) {
			return noSuchVersion(path.Dir(address), f.Version, tags)
		} else if len(tags) == 0 && (err == nil || notFound.MatchString(err.Error())) {
			return fmt.Errorf("the repository %s has no chart of that name", path.Dir(address))
		}
	}
	alias, chart, _ := strings.Cut(name, "/")
	if index, err := repo.LoadIndexFile(filepath.Join(indexes, helmpath.CacheIndexFile(alias))); err == nil {
		if _, err := index.Get(chart, f.Version); err != nil {
			return fmt.Errorf("%w. If it is new, run `helm repo update`", explainMissing(index, alias, chart, f.Version))
		}
	}
	return nil
}

var notFound = regexp.MustCompile(`(?i)not found|\b404\b|could not locate a version|unable to locate any tags`)

// findInRepo returns the URL of a chart in the repository given by its address.
func (f *fetcher) findInRepo(name string, download *downloader.ChartDownloader) (string, error) {
	path, err := f.downloadIndex(&repo.Entry{
		Name: "repository", URL: f.Repo, Username: f.Username, Password: f.Password,
		CAFile: f.caFile, PassCredentialsAll: f.PassCredentials,
	})
	if err != nil {
		return "", err
	}
	index, err := repo.LoadIndexFile(path)
	if err != nil {
		return "", err
	}
	address, err := f.addressIn(index, f.Repo, name)
	if err != nil {
		return "", err
	}
	download.RepositoryConfig = filepath.Join(f.scratch, "no-repositories")
	return address, f.guardPassword(address, f.Repo, download)
}

func (f *fetcher) addressIn(index *repo.IndexFile, repository, name string) (string, error) {
	version, err := index.Get(name, f.Version)
	if err != nil || len(version.URLs) == 0 {
		return "", explainMissing(index, withoutPassword(repository), name, f.Version)
	}
	return repo.ResolveReferenceURL(repository, version.URLs[0])
}

// guardPassword keeps a repository's password from another host that its index names.
func (f *fetcher) guardPassword(address, repository string, download *downloader.ChartDownloader) (err error) {
	if sameServer(address, repository) || f.PassCredentials {
		return nil
	}
	f.registry, err = f.newRegistryClient(false)
	download.RegistryClient = f.registry
	download.Options = append(download.Options, getter.WithBasicAuth("", ""), getter.WithRegistryClient(f.registry))
	return err
}

// findNamedRepo checks the "repo" of "repo/name", and fetches its index if Helm has not cached one.
func (f *fetcher) findNamedRepo(name string, download *downloader.ChartDownloader) error {
	repoName, chart, _ := strings.Cut(name, "/")
	known, err := repo.LoadFile(f.settings.RepositoryConfig)
	if err != nil || !known.Has(repoName) {
		return fmt.Errorf("it is no local folder or archive, and %s lists no repository %q; "+
			"give the repository's address as repositoryOpts.repo", f.settings.RepositoryConfig, repoName)
	}
	entry, path := known.Get(repoName), filepath.Join(download.RepositoryCache, helmpath.CacheIndexFile(repoName))
	if _, err := os.Stat(path); err != nil {
		download.RepositoryCache = f.scratch
		if path, err = f.downloadIndex(entry); err != nil {
			return err
		}
	}
	if f.Username+f.Password == "" {
		return nil
	}
	// Helm reports an index that lacks the chart.
	if index, err := repo.LoadIndexFile(path); err == nil {
		if address, err := f.addressIn(index, entry.URL, chart); err == nil {
			return f.guardPassword(address, entry.URL, download)
		}
	}
	return nil
}

// borrowCredentials signs in to a chart's URL as to the known repository that it is under. Helm would search every
// repository's cached index for that, and fail if one has none.
func (f *fetcher) borrowCredentials(address string, download *downloader.ChartDownloader) {
	download.RepositoryConfig = filepath.Join(f.scratch, "no-repositories")
	known, err := repo.LoadFile(f.settings.RepositoryConfig)
	if err != nil || f.Username != "" {
		return
	}
	for _, entry := range known.Repositories {
		if entry != nil && strings.HasPrefix(address, strings.TrimSuffix(entry.URL, "/")+"/") {
			download.Options = append(download.Options, getter.WithBasicAuth(entry.Username, entry.Password),
				getter.WithTLSClientConfig(entry.CertFile, entry.KeyFile, cmp.Or(f.caFile, entry.CAFile)))
		}
	}
}

func (f *fetcher) downloadIndex(entry *repo.Entry) (string, error) {
	entry.InsecureSkipTLSverify = entry.InsecureSkipTLSverify || f.Insecure
	repository, err := repo.NewChartRepository(entry, f.getters)
	if err != nil {
		return "", err
	}
	repository.CachePath = f.scratch
	path, err := repository.DownloadIndexFile()
	if err != nil {
		err = fmt.Errorf("read the index of %s: %w", withoutPassword(entry.URL), err)
		if notFound.MatchString(err.Error()) {
			err = fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
		return "", err
	}
	return path, nil
}

// sameServer reports whether an address may have the password of a repository.
func sameServer(address, repository string) bool {
	theirs, theirErr := url.Parse(address)
	ours, ourErr := url.Parse(repository)
	return theirErr == nil && ourErr == nil && theirs.Host == ours.Host && (theirs.Scheme == ours.Scheme || registry.IsOCI(address))
}

func withoutPassword(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		return parsed.Redacted()
	}
	return address
}

// ReadURL reads a file by any scheme that Helm knows, or by file://.
func ReadURL(address string) ([]byte, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	if parsed.Scheme == "file" {
		return os.ReadFile(LocalPath(address))
	}
	reader, err := getter.All(cli.New()).ByScheme(parsed.Scheme)
	if err != nil {
		return nil, err
	}
	content, err := reader.Get(address, getter.WithURL(address))
	if err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}
