// Package stack drives the real Pulumi CLI, with a backend, a home and a kubeconfig of its own.
package stack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// Passphrase encrypts the secrets of every stack.
const Passphrase = "test"

// Stack is a stack named "dev".
type Stack struct {
	// Dir is the project's folder, and Home holds all else that the commands write.
	Dir, Home string
	// Program, if set, runs in this process in place of the project's own.
	Program pulumi.RunFunc
	// Env is added to the commands' environment.
	Env []string
	// Backend, if set, is the URL of a backend other than the folder in Home.
	Backend string
	// Echo, if set, is given the commands' output as it comes.
	Echo io.Writer
	// Engine, if set, runs the program in place of the CLI. Other commands, such as `stack export`, still use the CLI.
	Engine Engine
	// Observe, if set, is called before each command, and what it returns is called after it.
	Observe func(args []string) (ended func(output string, err error))
}

// New creates the stack of the project in dir, or of an empty project if dir is "". Its files go under home.
func New(home, dir, kubeconfig string) (*Stack, error) {
	s := &Stack{Dir: dir, Home: home, Env: []string{"KUBECONFIG=" + kubeconfig}}
	if dir == "" {
		s.Dir = home
		if err := os.WriteFile(filepath.Join(home, "Pulumi.yaml"), []byte("name: test\nruntime: go\n"), 0o600); err != nil {
			return nil, err
		}
	}
	_, err := s.Run("stack", "init", "dev")
	return s, err
}

// Copy makes another stack of an empty project's, without the time that Pulumi takes for that. Both have one key.
func (s *Stack) Copy(home string) (*Stack, error) {
	return &Stack{Dir: home, Home: home, Env: append(slices.Clone(s.Env), "PULUMI_STACK=dev")}, os.CopyFS(home, os.DirFS(s.Home))
}

// Command prepares one of the tools to run in the stack's surroundings.
func (s *Stack) Command(tool string, args ...string) (*exec.Cmd, error) {
	command, err := tools.Command(tool, args...)
	if err != nil {
		return nil, err
	}
	command.Dir, command.Env = s.Dir, s.Environ()
	return command, nil
}

// Environ is the environment of the stack's commands. Of two entries for one variable, the later counts.
func (s *Stack) Environ() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "PULUMI_") || strings.HasPrefix(entry, "HELM_")
	})
	return slices.Concat(inherited, []string{
		"PATH=" + tools.Bin() + string(os.PathListSeparator) + os.Getenv("PATH"),
		"PULUMI_HOME=" + filepath.Join(s.Home, "pulumi"), "PULUMI_BACKEND_URL=" + cmp.Or(s.Backend, "file://"+s.Home), "PULUMI_CONFIG_PASSPHRASE=" + Passphrase,
		"PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true", "PULUMI_SKIP_CONFIRMATIONS=true",
		"HELM_CONFIG_HOME=" + filepath.Join(s.Home, "helm", "config"), "HELM_CACHE_HOME=" + filepath.Join(s.Home, "helm", "cache"),
		"HELM_DATA_HOME=" + filepath.Join(s.Home, "helm", "data"), "DOCKER_CONFIG=" + filepath.Join(s.Home, "helm", "docker"),
		"KUBECACHEDIR=" + filepath.Join(s.Home, "kube"), "TMPDIR=" + s.Home,
	}, s.Env)
}

// Run runs pulumi to its end.
func (s *Stack) Run(args ...string) (string, error) {
	p, err := s.Start(args...)
	if err != nil {
		return "", err
	}
	return p.Wait()
}

// Helm runs the Helm CLI.
func (s *Stack) Helm(args ...string) (string, error) { return s.helm("helm", args) }

// Helm4 runs that of Helm 4.
func (s *Stack) Helm4(args ...string) (string, error) { return s.helm("helm4", args) }

func (s *Stack) helm(tool string, args []string) (string, error) {
	command, err := s.Command(tool, args...)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return string(output), fmt.Errorf("helm %s: %w\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return string(output), nil
}

// StateFile returns the path of the backend's file, in which secrets are encrypted.
func (s *Stack) StateFile() string {
	files, _ := filepath.Glob(filepath.Join(s.Home, ".pulumi", "stacks", "*", "dev.json"))
	return strings.Join(files, "")
}

// Resources reads the stack's state.
func (s *Stack) Resources() ([]apitype.ResourceV3, error) {
	content, err := os.ReadFile(s.StateFile())
	var file struct{ Checkpoint apitype.CheckpointV3 }
	if err = errors.Join(err, json.Unmarshal(content, &file)); err != nil || file.Checkpoint.Latest == nil {
		return nil, err
	}
	return file.Checkpoint.Latest.Resources, nil
}
