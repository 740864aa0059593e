package record

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	helmtime "helm.sh/helm/v3/pkg/time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/vocabulary"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Status is how one of Helm's revisions stands.
type Status string

// The statuses, as Helm spells them.
const (
	Deployed        Status = "deployed"
	Superseded      Status = "superseded"
	Failed          Status = "failed"
	Uninstalling    Status = "uninstalling"
	Uninstalled     Status = "uninstalled"
	PendingInstall  Status = "pending-install"
	PendingUpgrade  Status = "pending-upgrade"
	PendingRollback Status = "pending-rollback"
)

// IsPending reports whether the revision is being worked on, which locks Helm out.
func (s Status) IsPending() bool { return helmrelease.Status(s).IsPending() }

// Content is what one of Helm's revisions holds.
type Content struct {
	Number        int
	Description   string
	FirstDeployed time.Time
	// Written is when the revision was last stored. A write does not read it.
	Written  time.Time
	Values   render.Values
	Manifest string
	Notes    string
	Hooks    render.StoredHooks
	Labels   map[string]string
	chart    *chart.Chart
}

// NewContent begins a revision of a chart.
func NewContent(of *render.Configured) *Content { return &Content{chart: of.Helm} }

// WithChartOf gives a revision the chart and the values of an earlier one.
func (c *Content) WithChartOf(earlier *Content) { c.chart, c.Values = earlier.chart, earlier.Values }

// Chart gives the name and the version of the revision's chart.
func (c *Content) Chart() (name, version string) {
	if c.chart == nil || c.chart.Metadata == nil {
		return "", ""
	}
	return c.chart.Metadata.Name, c.chart.Metadata.Version
}

// IsOf reports whether the revision has a chart's name and version.
func (c *Content) IsOf(other *render.Configured) bool {
	name, version := c.Chart()
	return name == other.Helm.Name() && version == other.Helm.Metadata.Version
}

// HasFilesOf reports whether it has a chart's templates and default values, if the record has its own. It has no subchart's.
func (c *Content) HasFilesOf(other *render.Configured) bool {
	hash := func(of *chart.Chart) string { return object.Hash([]any{of.Templates, of.Values}, "") }
	return len(c.chart.Templates) == 0 || hash(c.chart) == hash(other.Helm)
}

// Vocabulary reads the revision's chart, of which Helm stores no subchart. It returns nil if the record lacks its files.
func (c *Content) Vocabulary() *vocabulary.Vocabulary {
	if name, _ := c.Chart(); name == "" || len(c.chart.Values) == 0 {
		return nil
	}
	return vocabulary.ReadVocabulary(c.chart)
}

func contentOf(revision *helmrelease.Release) *Content {
	return &Content{
		Number: revision.Version, Description: revision.Info.Description, FirstDeployed: revision.Info.FirstDeployed.Time,
		Values: revision.Config, Manifest: revision.Manifest, Notes: revision.Info.Notes, Hooks: revision.Hooks, Labels: revision.Labels,
		Written: revision.Info.LastDeployed.Time, chart: revision.Chart,
	}
}

func (c *Content) forHelm(release object.Owner, status Status) *helmrelease.Release {
	return &helmrelease.Release{
		Name: release.Name, Namespace: release.Namespace, Version: c.Number,
		Chart: c.chart, Config: c.Values, Manifest: c.Manifest, Hooks: c.Hooks, Labels: c.Labels,
		Info: &helmrelease.Info{
			Status: helmrelease.Status(status), Description: c.Description, Notes: c.Notes,
			FirstDeployed: helmtime.Time{Time: c.FirstDeployed}, LastDeployed: helmtime.Now(),
		},
	}
}

// CheckLabels refuses labels that Helm keeps for itself.
func CheckLabels(labels map[string]string) error {
	if driver.ContainsSystemLabels(labels) {
		return fmt.Errorf("input labels has one of Helm's own, which are %s; rename it", text.All(driver.GetSystemLabels()))
	}
	return nil
}

// WholeChart gives the revision's chart, or nil if the record lacks any of it. Helm stores no subchart.
func (c *Content) WholeChart() *render.Chart {
	if name, _ := c.Chart(); name == "" || len(c.chart.Templates) == 0 || len(c.chart.Metadata.Dependencies) > 0 || strings.Contains(c.Manifest, "/charts/") {
		return nil
	}
	return render.FromRecord(c.chart)
}

// TopChart gives as much of the revision's chart as Helm's record has, which is no subchart.
func (c *Content) TopChart() *render.Chart {
	top := *cmp.Or(c.chart, &chart.Chart{})
	top.Metadata = new(*cmp.Or(top.Metadata, &chart.Metadata{}))
	top.Metadata.Dependencies = nil
	return render.FromRecord(&top)
}
