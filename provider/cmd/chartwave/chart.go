package main

import (
	"cmp"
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
	"github.com/chartwave/pulumi-chartwave/provider/internal/run"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/load"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// chartFlags are the arguments that plan and template share.
type chartFlags struct {
	// in has the flags that stand for an input as they are.
	in                     *inputs.Chart
	release                object.Owner
	isUpgrade              bool
	source                 fetch.Source
	values                 valueFlags
	postRenderer           render.PostRenderer
	keyring, ca, cert, key string
	rulesFile              string
}

func (p *chartFlags) register(flags *pflag.FlagSet) {
	p.in = inputs.Defaults()
	p.values.register(flags)
	flags.StringVarP(&p.release.Namespace, "namespace", "n", "default", "the release's namespace")
	flags.StringVar(&p.in.KubeVersion, "kube-version", render.OfflineKubeVersion, "the Kubernetes version that templates see")
	flags.StringSliceVarP(&p.in.APIVersions, "api-versions", "a", nil, "APIs that templates see besides the built-in ones")
	flags.BoolVar(&p.isUpgrade, "is-upgrade", false, "render an upgrade, not an install")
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
	flags.BoolVar(&p.in.SkipSchemaValidation, "skip-schema-validation", false, "do not check the values against values.schema.json")
	flags.BoolVar(&p.source.Verify, "verify", false, "check the chart's provenance file")
	flags.StringVar(&p.keyring, "keyring", "", "the public keys for --verify")
	flags.BoolVar(&p.source.DependencyUpdate, "dependency-update", false, "fetch the dependencies that the chart's folder lacks")
	flags.BoolVar(&p.in.SkipCRDs, "skip-crds", false, "leave out crds/")
	flags.StringVar(&p.postRenderer.Command, "post-renderer", "", "a program that rewrites the manifest")
	flags.StringArrayVar(&p.postRenderer.Args, "post-renderer-args", nil, "an argument for the post-renderer")
	flags.BoolVar(&p.in.Hooks.Disabled, "no-hooks", false, "leave out the hooks")
	flags.BoolVar(&p.in.Hooks.Parallel, "parallel-hooks", false, "as the input hooks.parallel")
	flags.StringSliceVar(&p.in.OrderingAnnotations, "ordering-annotations", nil, "as the input orderingAnnotations: argocd, werf, helm")
	flags.StringVar(&p.rulesFile, "rules", "", "a YAML or JSON `file` with the list that the input rules takes")
	flags.BoolVar(&p.in.StrictValues, "strict-values", false, "as the input strictValues")
	flags.StringToStringVar((*map[string]string)(&p.in.ImageRegistries), "image-registry", nil, "as the input imageRegistries: docker.io=mirror.example.com")
}

// check takes an update's steps up to Check, for a release in no cluster.
func (p *chartFlags) check(command *cobra.Command, args []string) (*run.Result, error) {
	p.release.Name, p.source.Chart = "release-name", fetch.LocalPath(args[len(args)-1])
	if len(args) == 2 {
		p.release.Name = args[0]
	}
	if err := render.CheckReleaseName(p.release.Name); err != nil {
		return nil, fmt.Errorf("release name %q: %w", p.release.Name, err)
	}
	if err := p.readInputs(command); err != nil {
		return nil, err
	}
	chart, err := p.open(command.Context())
	if err != nil {
		return nil, err
	}
	log := engine.NewLog("", func(_ engine.Level, _ engine.URN, message string) { command.PrintErrln("warning:", text.Line(message)) })
	result, err := run.Run(command.Context(), run.Setup{
		In: p.in, Secrets: &secrecy.Set{}, Log: log, Offline: &run.Offline{Observed: observe.Imagined(p.release, p.isUpgrade), Chart: chart},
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

// readInputs fills in the inputs that come from files, and checks them all.
func (p *chartFlags) readInputs(command *cobra.Command) (err error) {
	p.in.Rules, err = readRules(p.rulesFile)
	if err = errors.Join(err, plan.ValidateOrdering(p.in.OrderingAnnotations), p.readCredentials()); err != nil {
		return err
	}
	if p.postRenderer.Command != "" {
		p.in.PostRenderer = &p.postRenderer
	}
	p.in.Values, err = p.values.merge(command.InOrStdin())
	return cmp.Or(err, p.in.ImageRegistries.Validate())
}

func (p *chartFlags) open(ctx context.Context) (*load.Chart, error) {
	if p.source.Repo == "" {
		p.in.Manifests = manifests.At(p.source.Chart)
	}
	if p.in.Manifests == nil {
		return load.Open(ctx, p.source, p.in)
	}
	if len(p.in.Values) > 0 {
		return nil, fmt.Errorf("%s has no Chart.yaml, and plain manifests take no values", p.source.Chart)
	}
	return load.OpenManifests(ctx, p.in)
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
