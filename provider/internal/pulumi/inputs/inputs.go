// Package inputs reads and checks what a program gives a Chart or a Manifests.
package inputs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	chartwave "github.com/chartwave/pulumi-chartwave"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/fetch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/manifests"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/strict"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/images"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// Chart holds the inputs of either resource, as schema.json describes them.
type Chart struct {
	Chart          string `json:"chart"`
	Version        string `json:"version"`
	Devel          bool   `json:"devel"`
	Name           string `json:"name"`
	Namespace      string `json:"namespace"`
	RepositoryOpts struct {
		Repo     string        `json:"repo"`
		Username string        `json:"username"`
		Password string        `json:"password"`
		CAFile   *engine.Asset `json:"caFile"`
		CertFile *engine.Asset `json:"certFile"`
		KeyFile  *engine.Asset `json:"keyFile"`
	} `json:"repositoryOpts"`
	PlainHTTP             bool                 `json:"plainHttp"`
	InsecureSkipTLSVerify bool                 `json:"insecureSkipTlsVerify"`
	PassCredentials       bool                 `json:"passCredentials"`
	SkipSchemaValidation  bool                 `json:"skipSchemaValidation"`
	UnsetValues           []string             `json:"unsetValues"`
	DependencyUpdate      bool                 `json:"dependencyUpdate"`
	Verify                bool                 `json:"verify"`
	Keyring               *engine.Asset        `json:"keyring"`
	SkipCRDs              bool                 `json:"skipCrds"`
	PostRenderer          *render.PostRenderer `json:"postRenderer"`
	ResourcePrefix        *string              `json:"resourcePrefix"`
	SkipAwait             bool                 `json:"skipAwait"`
	IncludeHooks          bool                 `json:"includeHooks"`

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
		MaxParallel           *int  `json:"maxParallel"`
		RestartOnConfigChange bool  `json:"restartOnConfigChange"`
		SoakSeconds           int32 `json:"soakSeconds"`
	} `json:"rollout"`
	Compact              bool   `json:"compact"`
	RollbackOnFailure    bool   `json:"rollbackOnFailure"`
	PruneCustomResources bool   `json:"pruneCustomResources"`
	CRDsAsResources      bool   `json:"crdsAsResources"`
	DeleteCRDs           bool   `json:"deleteCrds"`
	Adopt                bool   `json:"adopt"`
	Drift                string `json:"drift"`

	Read            map[string]Field  `json:"read"`
	StrictValues    bool              `json:"strictValues"`
	IntegerValues   []string          `json:"integerValues"`
	ImageRegistries images.Registries `json:"imageRegistries"`
	RollbackTo      int               `json:"rollbackTo"`

	MaxHistory  int               `json:"maxHistory"`
	Labels      map[string]string `json:"labels"`
	Description string            `json:"description"`

	// Manifests is nil for a Chart.
	Manifests *manifests.Source `json:"-"`

	// Values are valueYamlFiles, values and unsetValues, merged.
	Values render.Values `json:"-"`
	// SecretValues has the shape of Values, with true for each that is secret.
	SecretValues render.Values `json:"-"`
	// Unknown names the inputs that are not known, or not wholly. Blind says that too little is known even for a guess.
	Unknown []string `json:"-"`
	Blind   bool     `json:"-"`
}

// The values of drift.
const (
	DriftWarn   = "warn"
	DriftRepair = "repair"
	DriftFail   = "fail"
	DriftIgnore = "ignore"
)

// Defaults are the inputs of a program that gives none.
func Defaults() *Chart {
	return &Chart{TimeoutSeconds: 600, StuckSeconds: 120, PruneCustomResources: true, Drift: DriftWarn, MaxHistory: 10}
}

// content are the inputs that end up in objects, and have readers of their own.
var content = []string{"values", "valueYamlFiles", "yaml", "objs"}

// Read checks and decodes the inputs of a resource of the given type. One that holds an unknown is left at its default,
// unless it is content or the rules. What is secret in content, a patch or an annotation goes into secrets, since a render may show
// it, and all else that is secret into credentials.
func Read(resourceType string, given engine.Value, secrets, credentials *secrecy.Set) (in *Chart, err error) {
	in = Defaults()
	fields := given.Object()
	unknownInputs := dropUnknownInputs(resourceType, fields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(content, name) || name == "yaml" {
			given.Field(name).CollectSecrets(credentials)
		}
		if object.HasUnknown(fields[name]) {
			in.Unknown = append(in.Unknown, name)
		}
		if in.IsUnknown(name) || slices.Contains(content, name) {
			delete(fields, name)
		}
	}
	if fields["rules"], in.Blind, err = readRules(given.Field("rules"), secrets); err != nil {
		return nil, err
	}
	if resourceType == engine.ManifestsType {
		err = in.readManifests(given, fields, secrets)
	}
	if err := errors.Join(unknownInputs, err, strict.Decode(fields, in)); err != nil {
		return nil, err
	}
	credentials.AddStrings(in.RepositoryOpts.Password)
	if err := markSecretPatches(in.Rules, given.Field("rules"), secrets); err != nil {
		return nil, err
	}
	if err := in.validate(); err != nil {
		return nil, err
	}
	in.Blind = in.Blind || given.At("values").Plain() == object.Unknown ||
		in.IsUnknown("chart", "version", "devel", "repositoryOpts", "plainHttp", "keyring", "valueYamlFiles", "unsetValues", "postRenderer") ||
		in.IsUnknown("integerValues", "imageRegistries", "rollbackTo")
	if in.Values, in.SecretValues, err = readValues(given, secrets); err != nil {
		return nil, err
	}
	if in.Values, err = unset(in.Values, in.UnsetValues); err != nil {
		return nil, err
	}
	in.Values, err = asIntegers(in.Values, in.IntegerValues, in.IsUnknown("values", "valueYamlFiles"))
	return in, err
}

var parsedSchema = sync.OnceValues(func() (schema object.Fields, err error) {
	err = json.Unmarshal([]byte(chartwave.Schema), &schema)
	return schema, err
})

// dropUnknownInputs takes out the fields that the resource does not have, and names them.
func dropUnknownInputs(resourceType string, fields object.Fields) error {
	schema, err := parsedSchema()
	if err != nil {
		return err
	}
	known := schema.Map("resources", resourceType, "inputProperties")
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if known[name] == nil {
			problems = append(problems, strict.NoSuchInput(name, name, slices.Collect(maps.Keys(known))))
			delete(fields, name)
		}
	}
	return errors.Join(problems...)
}

func (in *Chart) validate() error {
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
	complain(in.Rollout.SoakSeconds < 0, "input rollout.soakSeconds is %d; expected 0 or more", in.Rollout.SoakSeconds)
	complain(strings.TrimSpace(in.Chart) == "" && !in.IsUnknown("chart") && in.Manifests == nil, "input chart is missing")
	complain(in.MaxHistory < 0, "input maxHistory is %d; expected 0, for no limit, or more", in.MaxHistory)
	complain(in.RollbackTo < 0, "input rollbackTo is %d; expected the number of a revision", in.RollbackTo)
	problems = append(problems, record.CheckLabels(in.Labels), in.ImageRegistries.Validate(), validateFields(in.Read))
	problems = append(problems, metavalidation.ValidateLabels(in.Labels, field.NewPath("input labels")).ToAggregate())
	complain(!slices.Contains([]string{DriftWarn, DriftRepair, DriftFail, DriftIgnore}, in.Drift),
		`input drift is %q; expected "warn", "repair", "fail" or "ignore"`, in.Drift)
	complain(in.PostRenderer != nil && in.PostRenderer.Command == "", "input postRenderer.command is missing")
	complain(in.Name != "" && render.CheckReleaseName(in.Name) != nil,
		"input name is %q; expected at most 53 lower-case letters, digits, '-' and '.'", in.Name)
	complain(in.Namespace != "" && len(validation.IsDNS1123Label(in.Namespace)) > 0,
		"input namespace is %q; expected at most 63 lower-case letters, digits and '-'", in.Namespace)
	return errors.Join(problems...)
}

// IsUnknown reports whether any of the named inputs is.
func (in *Chart) IsUnknown(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(in.Unknown, name) })
}

// Timeout is how long a wait may take.
func (in *Chart) Timeout() time.Duration { return time.Duration(in.TimeoutSeconds) * time.Second }

// Stuck is how long a pod may stay in an error.
func (in *Chart) Stuck() time.Duration { return time.Duration(in.StuckSeconds) * time.Second }

// Soak is how long an upgraded workload must stay ready.
func (in *Chart) Soak() time.Duration { return time.Duration(in.Rollout.SoakSeconds) * time.Second }

// Prefix begins the names of the children of the Pulumi resource with the given name.
func (in *Chart) Prefix(resource string) string { return *cmp.Or(in.ResourcePrefix, &resource) }

// Retention is what the inputs say about objects that leave the chart.
func (in *Chart) Retention() plan.Retention {
	return plan.Retention{RetainCustomResources: !in.PruneCustomResources, DeleteCRDs: in.DeleteCRDs}
}

// Source says where the chart is. It reads the files of the credentials.
func (in *Chart) Source(paths fetch.HelmPaths) (fetch.Source, error) {
	opts := in.RepositoryOpts
	source := fetch.Source{
		Chart: fetch.LocalPath(in.Chart), Version: in.Version, Devel: in.Devel, PlainHTTP: in.PlainHTTP, DependencyUpdate: in.DependencyUpdate,
		Verify: in.Verify, Repo: opts.Repo, Username: opts.Username, Password: opts.Password, Paths: paths,
		Insecure: in.InsecureSkipTLSVerify, PassCredentials: in.PassCredentials,
	}
	var problems [4]error
	source.Keyring, problems[0] = readAsset(in.Keyring, "keyring")
	source.CA, problems[1] = readAsset(opts.CAFile, "repositoryOpts.caFile")
	source.Cert, problems[2] = readAsset(opts.CertFile, "repositoryOpts.certFile")
	source.Key, problems[3] = readAsset(opts.KeyFile, "repositoryOpts.keyFile")
	return source, errors.Join(problems[:]...)
}

// Adopts reports whether a release of Helm's may be taken over, or might be once the input is known.
func (in *Chart) Adopts() bool { return in.Adopt || in.IsUnknown("adopt") }
