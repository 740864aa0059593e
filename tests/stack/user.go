package stack

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// This file sets a project up as a user would have it: outside the checkout, and without the plugin on PATH.

// Shell runs a command in a folder. An error includes its output.
func Shell(dir string, env []string, args ...string) (string, error) {
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Env = dir, slices.Concat(os.Environ(), []string{"CGO_ENABLED=0", "MAKEFLAGS="}, env)
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", args, err, output)
	}
	return string(output), nil
}

// NewForUser is New with all the tools on PATH but chartwave's own. No package manager downloads anything.
func NewForUser(home, dir, kubeconfig string) (*Stack, error) {
	s, err := New(home, dir, kubeconfig)
	bin := filepath.Join(home, "tools")
	err = errors.Join(err, os.Mkdir(bin, 0o700))
	links, _ := filepath.Glob(filepath.Join(tools.Bin(), "pulumi*"))
	for _, link := range links {
		if !strings.HasSuffix(link, "chartwave") {
			err = errors.Join(err, os.Symlink(link, filepath.Join(bin, filepath.Base(link))))
		}
	}
	if err != nil {
		return nil, err
	}
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return dir == tools.Bin() })
	s.Env = append(s.Env, "PATH="+bin+string(os.PathListSeparator)+strings.Join(path, string(os.PathListSeparator)), "CGO_ENABLED=0", "GOPROXY=off",
		"npm_config_offline=true", "npm_config_audit=false", "npm_config_package_lock=true",
		// pip reads the last of these the wrong way round.
		"PIP_NO_INDEX=1", "PIP_NO_DEPS=1", "PIP_NO_BUILD_ISOLATION=0")
	return s, nil
}

// DownloadPluginsFrom serves a folder in the place of chartwave's releases, and lets Pulumi download from there and nowhere else.
func (s *Stack) DownloadPluginsFrom(dist string) (stop func()) {
	server := httptest.NewServer(http.FileServer(http.Dir(dist)))
	s.Env = append(s.Env, "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=false", "PULUMI_DISABLE_REGISTRY_RESOLVE=true",
		"PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES=^github://api.github.com/chartwave/pulumi-chartwave$="+server.URL+",.*=http://127.0.0.1:1")
	return server.Close
}

// Sh runs a line of shell in the project, in the stack's surroundings.
func (s *Stack) Sh(line string) (string, error) {
	command, err := s.Command("pulumi")
	if err != nil {
		return "", err
	}
	return Shell(s.Dir, command.Env, "sh", "-ec", line)
}

// PinNodeModules gives the project the lock file of the packages that make has already fetched.
func (s *Stack) PinNodeModules() error {
	lock, err := os.ReadFile(filepath.Join(tools.Root(), "tests", "tools", "node", "package-lock.json"))
	return errors.Join(err, os.WriteFile(filepath.Join(s.Dir, "package-lock.json"), lock, 0o600))
}

// MakeVenv gives the project a virtual environment in which Pulumi's own SDK can be imported.
func (s *Stack) MakeVenv() error {
	// The host that the tests build is too old to be told of it by today's CLI.
	s.Env = append(s.Env, "PULUMI_PYTHON_CMD="+filepath.Join(s.Dir, "venv", "bin", "python"))
	const packages = ` -c 'import site; print(site.getsitepackages()[0])'`
	_, err := Shell(s.Dir, []string{"PYTHON=" + filepath.Join(tools.Bin(), "chartwave-python")}, "sh", "-ec",
		`"$PYTHON" -m venv venv; "$PYTHON"`+packages+` >"$(venv/bin/python`+packages+`)/tools.pth"`)
	return err
}
