package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/fetch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/manifests"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/strict"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/load"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// chartFlags are the arguments that plan and template share.
type chartFlags struct {
	source                       fetch.Source
	request                      render.Environment
	values                       valueFlags
	postRenderer                 render.PostRenderer
	hooks                        hooks.Settings
	keyring, ca, cert, key       string
	skipCRDs, skipSchema, strict bool
	ordering                     []string
	registries                   map[string]string
	rulesFile                    string
}

func (p *chartFlags) register(flags *pflag.FlagSet) {
	p.values.register(flags)
	flags.StringVarP(&p.request.Namespace, "namespace", "n", "default", "the release's namespace")
	flags.StringVar(&p.request.KubeVersion, "kube-version", render.OfflineKubeVersion, "the Kubernetes version that templates see")
	flags.StringSliceVarP(&p.request.ExtraAPIs, "api-versions", "a", nil, "APIs that templates see besides the built-in ones")
	flags.BoolVar(&p.request.Upgrade, "is-upgrade", false, "render an upgrade, not an install")
	flags.StringVar(&p.source.Version, "version", "", "the chart's version, or a range")
	flags.BoolVar(&p.source.Devel, "devel", false, "consider pre-release versions too")
	flags.StringVar(&p.source.Repo, "repo", "", "the address of the chart's repository")
	flags.StringVar(&p.source.Username, "username", "", "the user name for the repository")
	flags.StringVar(&p.source.Password, "password", "", "the password for the repository")
	flags.StringVar(&p.ca, "ca-file", "", "the CA bundle that verifies the repository")
	flags.StringVar(&p.cert, "cert-file", "", "a client certificate for the repository")
	flags.StringVar(&p.key, "key-file", "", "the client certificate's key")
	flags.BoolVar(&p.source.PlainHTTP, "plain-http", false, "reach an OCI registry without TLS")
	flags.BoolVar(&p.source.Insecure, "insecure-skip-tls-verify", false, "accept any certificate of the repository")
	flags.BoolVar(&p.source.PassCredentials, "pass-credentials", false, "give the password to any host that the index names")
	flags.BoolVar(&p.skipSchema, "skip-schema-validation", false, "do not check the values against values.schema.json")
	flags.BoolVar(&p.source.Verify, "verify", false, "check the chart's provenance file")
	flags.StringVar(&p.keyring, "keyring", "", "the public keys for --verify")
	flags.BoolVar(&p.source.DependencyUpdate, "dependency-update", false, "fetch the dependencies that the chart's folder lacks")
	flags.BoolVar(&p.skipCRDs, "skip-crds", false, "leave out crds/")
	flags.StringVar(&p.postRenderer.Command, "post-renderer", "", "a program that rewrites the manifest")
	flags.StringArrayVar(&p.postRenderer.Args, "post-renderer-args", nil, "an argument for the post-renderer")
	flags.BoolVar(&p.hooks.Disabled, "no-hooks", false, "leave out the hooks")
	flags.BoolVar(&p.hooks.Parallel, "parallel-hooks", false, "as the input hooks.parallel")
	flags.StringSliceVar(&p.ordering, "ordering-annotations", nil, "as the input orderingAnnotations: argocd, werf, helm")
	flags.StringVar(&p.rulesFile, "rules", "", "a YAML or JSON `file` with the list that the input rules takes")
	flags.BoolVar(&p.strict, "strict-values", false, "as the input strictValues")
	flags.StringToStringVar(&p.registries, "image-registry", nil, "as the input imageRegistries: docker.io=mirror.example.com")
}

// check takes an update's steps up to Check, for a release in no cluster.
func (p *chartFlags) check(command *cobra.Command, args []string) (*run.Result, error) {
	p.request.Name, p.source.Chart = "release-name", fetch.LocalPath(args[len(args)-1])
	if len(args) == 2 {
		p.request.Name = args[0]
	}
	if err := render.CheckReleaseName(p.request.Name); err != nil {
		return nil, fmt.Errorf("release name %q: %w", p.request.Name, err)
	}
	in, err := p.inputs(command)
	if err != nil {
		return nil, err
	}
	ctx, release := command.Context(), object.Owner{Name: p.request.Name, Namespace: p.request.Namespace}
	chart, err := p.open(ctx, in)
	if err != nil {
		return nil, err
	}
	log := engine.NewLog("", func(_ engine.Level, _ engine.URN, message string) { command.PrintErrln("warning:", text.Line(message)) })
	result, err := run.Run(ctx, run.Setup{
		In: in, Secrets: &secrecy.Set{}, Log: log, Offline: &run.Offline{Observed: observe.Imagined(release, p.request.Upgrade), Chart: chart},
	})
	if err != nil {
		return nil, err
	}
	for _, node := range result.Checked.Plan.External {
		if node.Hint != "" {
			log.Warn(node.Describe() + " is waited for; " + node.Hint)
		}
	}
	return result, nil
}

func (p *chartFlags) inputs(command *cobra.Command) (*inputs.Chart, error) {
	rules, err := readRules(p.rulesFile)
	if err = errors.Join(err, plan.ValidateOrdering(p.ordering), p.readCredentials()); err != nil {
		return nil, err
	}
	values, err := p.values.merge(command.InOrStdin())
	if err != nil {
		return nil, err
	}
	in := inputs.Defaults()
	in.Values, in.Rules, in.OrderingAnnotations, in.SkipCRDs, in.Hooks = values, rules, p.ordering, p.skipCRDs, p.hooks
	in.KubeVersion, in.APIVersions, in.SkipSchemaValidation = p.request.KubeVersion, p.request.ExtraAPIs, p.skipSchema
	if p.postRenderer.Command != "" {
		in.PostRenderer = &p.postRenderer
	}
	in.StrictValues, in.ImageRegistries = p.strict, p.registries
	return in, in.ImageRegistries.Validate()
}

func (p *chartFlags) open(ctx context.Context, in *inputs.Chart) (*load.Chart, error) {
	if p.source.Repo == "" {
		in.Manifests = manifests.At(p.source.Chart)
	}
	if in.Manifests == nil {
		return load.Open(ctx, p.source, in)
	}
	if len(in.Values) > 0 {
		return nil, fmt.Errorf("%s has no Chart.yaml, and plain manifests take no values", p.source.Chart)
	}
	return load.OpenManifests(ctx, in)
}

func (p *chartFlags) readCredentials() error {
	var problems []error
	for content, path := range map[*[]byte]string{&p.source.Keyring: p.keyring, &p.source.CA: p.ca, &p.source.Cert: p.cert, &p.source.Key: p.key} {
		if path != "" {
			var err error
			*content, err = os.ReadFile(path)
			problems = append(problems, err)
		}
	}
	return errors.Join(problems...)
}

func readRules(path string) ([]plan.Rule, error) {
	if path == "" {
		return nil, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rules, err := parseRules(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rules, nil
}

// parseRules reads a list of rules, bare or under the key "rules", from each document of a file.
func parseRules(content []byte) ([]plan.Rule, error) {
	documents, err := render.DecodeDocuments(content)
	if err != nil {
		return nil, err
	}
	var all []plan.Rule
	for _, document := range documents {
		fields, isMap := document.(map[string]any)
		if !isMap {
			fields = map[string]any{"rules": document}
		}
		var file struct {
			Rules []plan.Rule `json:"rules"`
		}
		if err := strict.Decode(fields, &file); err != nil {
			return nil, err
		}
		all = append(all, file.Rules...)
	}
	return all, plan.ValidateRules(all)
}
