// Package inprocess runs a stack's updates in the test's own process: Pulumi's engine as a library, and chartwave
// beside it. The Kubernetes provider is the real one too, but is started once and serves many updates. That spares
// each command the start of three programs, which is most of its time.
//
// It cannot show what depends on a process: a kill, the environment, the working directory, or the plugin's discovery.
package inprocess

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/pulumi/pulumi/pkg/v3/backend"
	"github.com/pulumi/pulumi/pkg/v3/engine"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/util/cancel"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/version"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"k8s.io/klog/v2"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// Engine implements stack.Engine for the copies of one stack.
type Engine struct {
	template  *stack.Stack
	providers *providerPool
}

// New gives this process the environment of the template's commands.
func New(template *stack.Stack) (*Engine, error) {
	for _, entry := range template.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		// The tests' folders must not go inside the template, which is copied.
		if name == "TMPDIR" {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	// As in the plugin, Helm's and client-go's own messages are dropped.
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
	// A build of the CLI sets this, and chartwave asks for it.
	version.Version = "3.281.0"
	providers, err := newProviderPool()
	return &Engine{template: template, providers: providers}, err
}

// Release ends the Kubernetes providers that served this stack alone.
func (e *Engine) Release(s *stack.Stack) { e.providers.stop(s.Home) }

// Stop ends all Kubernetes providers.
func (e *Engine) Stop() { e.providers.close() }

// run is one command.
type run struct {
	command
	stack     *stack.Stack
	providers *providerPool
	config    config.Map
	client    string
	output    io.Writer

	cancellation *cancel.Context
	source       *cancel.Source
	ended        chan error
}

// Start implements stack.Engine.
func (e *Engine) Start(s *stack.Stack, args []string, client string, output io.Writer) (stack.Running, error) {
	r := &run{stack: s, providers: e.providers, client: client, output: output, ended: make(chan error, 1)}
	var err error
	if r.command, err = parse(args); err != nil {
		return nil, err
	}
	if r.config, err = e.configFor(s); err != nil {
		return nil, err
	}
	r.cancellation, r.source = cancel.NewContext(context.Background())
	go func() {
		defer r.source.Terminate()
		err := r.all()
		if err != nil {
			fmt.Fprintln(output, "error:", err)
		}
		r.ended <- err
	}()
	return r, nil
}

// configFor turns a stack's own kubeconfig into a setting of the default provider, since the environment is shared.
func (e *Engine) configFor(s *stack.Stack) (config.Map, error) {
	settings := config.Map{}
	for _, entry := range s.Env {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case slices.Contains(e.template.Env, entry), name == "PULUMI_STACK":
		case name == "KUBECONFIG":
			settings[config.MustMakeKey("kubernetes", "kubeconfig")] = config.NewValue(value)
		default:
			return nil, fmt.Errorf("only the CLI can be given %s", entry)
		}
	}
	return settings, nil
}

func (r *run) Wait() error { return <-r.ended }
func (r *run) Interrupt()  { r.source.Cancel() }
func (r *run) Kill()       { r.source.Terminate() }

// all makes the preview and the update, as far as the command has them.
func (r *run) all() error {
	if r.previews {
		if err := r.once(true); err != nil {
			return err
		}
	}
	if r.updates {
		return r.once(false)
	}
	return nil
}

func (r *run) once(preview bool) error {
	state, err := openState(r.stack)
	if err != nil {
		return err
	}
	snapshot, err := state.snapshot()
	if err != nil {
		return err
	}
	events, shown := r.show(preview)
	ctx := &engine.Context{Cancel: r.cancellation, Events: events, BackendClient: state}
	saver := backend.SnapshotPersister(state)
	if preview {
		saver = backend.DiscardPersister{}
	}
	manager := backend.NewSnapshotManager(saver, state.secrets, snapshot, nil)
	ctx.SnapshotManager = manager

	options := r.options
	options.HostFactory, options.SkipPluginPreInstall = r.newHost, true
	if options.GeneratePlan = r.savePlan != ""; r.plan != "" {
		if options.Plan, err = state.loadPlan(r.plan); err != nil {
			return err
		}
	}
	plan, changes, err := r.operation()(r.info(snapshot), ctx, options, preview)
	shown()
	if err == nil && r.savePlan != "" {
		err = state.savePlan(plan, r.savePlan)
	}
	if err == nil && r.expectNoChanges && engine.HasChanges(changes) {
		err = errors.New("no changes were expected but changes were proposed")
	}
	return errors.Join(err, manager.Close(), state.write())
}

func (r *run) info(snapshot *deploy.Snapshot) engine.UpdateInfo {
	runtime := workspace.NewProjectRuntimeInfo("client", map[string]any{"address": r.client})
	return engine.UpdateInfo{
		Root: r.stack.Dir, Project: &workspace.Project{Name: "test", Runtime: runtime},
		Target: &deploy.Target{
			Name: tokens.MustParseStackName("dev"), Organization: "organization",
			Config: r.config, Decrypter: config.NopDecrypter, Snapshot: snapshot,
		},
	}
}
