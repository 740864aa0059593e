package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/strict"
)

// inputs are a Chart's inputs, as schema.json describes them. values and valueYamlFiles are read by readValues.
type inputs struct {
	Chart          string `json:"chart"`
	Version        string `json:"version"`
	Devel          bool   `json:"devel"`
	Name           string `json:"name"`
	Namespace      string `json:"namespace"`
	RepositoryOpts struct {
		Repo     string `json:"repo"`
		Username string `json:"username"`
		Password string `json:"password"`
		CAFile   *asset `json:"caFile"`
		CertFile *asset `json:"certFile"`
		KeyFile  *asset `json:"keyFile"`
	} `json:"repositoryOpts"`
	PlainHTTP        bool                 `json:"plainHttp"`
	DependencyUpdate bool                 `json:"dependencyUpdate"`
	Verify           bool                 `json:"verify"`
	Keyring          *asset               `json:"keyring"`
	SkipCRDs         bool                 `json:"skipCrds"`
	PostRenderer     *render.PostRenderer `json:"postRenderer"`
	ResourcePrefix   *string              `json:"resourcePrefix"`
	SkipAwait        bool                 `json:"skipAwait"`
	IncludeHooks     bool                 `json:"includeHooks"`

	CreateNamespace     bool           `json:"createNamespace"`
	KubeVersion         string         `json:"kubeVersion"`
	APIVersions         []string       `json:"apiVersions"`
	TimeoutSeconds      int32          `json:"timeoutSeconds"`
	StuckSeconds        int32          `json:"stuckSeconds"`
	Rules               []plan.Rule    `json:"rules"`
	OrderingAnnotations []string       `json:"orderingAnnotations"`
	UpgradeTrigger      any            `json:"upgradeTrigger"`
	Hooks               hooks.Settings `json:"hooks"`
	Rollout             struct {
		MaxParallel           *int `json:"maxParallel"`
		RestartOnConfigChange bool `json:"restartOnConfigChange"`
	} `json:"rollout"`
	PruneCustomResources bool `json:"pruneCustomResources"`
	CRDsAsResources      bool `json:"crdsAsResources"`
	DeleteCRDs           bool `json:"deleteCrds"`
	Adopt                bool `json:"adopt"`

	// unknown names the inputs that are not known, or not wholly.
	unknown []string
}

// decodeInputs checks and decodes all inputs but the values. One that holds an unknown is left at its default.
func decodeInputs(wire *structpb.Struct) (*inputs, error) {
	in := &inputs{TimeoutSeconds: 600, StuckSeconds: 120, PruneCustomResources: true}
	fields := unwrapStruct(wire)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if hasUnknown(fields[name]) {
			in.unknown = append(in.unknown, name)
			delete(fields, name)
		}
	}
	delete(fields, "values")
	delete(fields, "valueYamlFiles")
	if err := strict.Decode(fields, in, "values", "valueYamlFiles"); err != nil {
		return nil, err
	}
	return in, in.validate()
}

func (in *inputs) validate() error {
	problems := []error{plan.ValidateRules(in.Rules), plan.ValidateOrdering(in.OrderingAnnotations)}
	complain := func(bad bool, format string, args ...any) {
		if bad {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	positive := func(name string, n int) { complain(n <= 0, "input %s is %d; expected a number above 0", name, n) }
	positive("timeoutSeconds", int(in.TimeoutSeconds))
	positive("stuckSeconds", int(in.StuckSeconds))
	positive("hooks.maxParallel", *cmp.Or(in.Hooks.MaxParallel, new(1)))
	positive("rollout.maxParallel", *cmp.Or(in.Rollout.MaxParallel, new(1)))
	complain(strings.TrimSpace(in.Chart) == "" && !in.isUnknown("chart"), "input chart is missing")
	complain(in.PostRenderer != nil && in.PostRenderer.Command == "", "input postRenderer.command is missing")
	complain(in.Name != "" && chartutil.ValidateReleaseName(in.Name) != nil,
		"input name is %q; expected at most 53 lower-case letters, digits, '-' and '.'", in.Name)
	complain(in.Namespace != "" && len(validation.IsDNS1123Label(in.Namespace)) > 0,
		"input namespace is %q; expected at most 63 lower-case letters, digits and '-'", in.Namespace)
	return errors.Join(problems...)
}

func (in *inputs) isUnknown(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(in.unknown, name) })
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

func (in *inputs) source(paths render.HelmPaths) (render.Source, error) {
	opts := in.RepositoryOpts
	source := render.Source{
		Chart: in.Chart, Version: in.Version, Devel: in.Devel, PlainHTTP: in.PlainHTTP, DependencyUpdate: in.DependencyUpdate,
		Verify: in.Verify, Repo: opts.Repo, Username: opts.Username, Password: opts.Password, Paths: paths,
	}
	var problems [4]error
	source.Keyring, problems[0] = in.Keyring.read("keyring")
	source.CA, problems[1] = opts.CAFile.read("repositoryOpts.caFile")
	source.Cert, problems[2] = opts.CertFile.read("repositoryOpts.certFile")
	source.Key, problems[3] = opts.KeyFile.read("repositoryOpts.keyFile")
	return source, errors.Join(problems[:]...)
}
