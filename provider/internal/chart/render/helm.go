package render

import (
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"
	"k8s.io/client-go/discovery"
)

// This file offers Helm's own rules for the inputs of a render.

// ChartFile is the file that makes a folder a chart.
const ChartFile = chartutil.ChartfileName

// CheckReleaseName refuses a name that Helm would.
func CheckReleaseName(name string) error { return chartutil.ValidateReleaseName(name) }

// ServedAPIs lists what a cluster serves, as .Capabilities.APIVersions has it.
func ServedAPIs(cluster discovery.ServerResourcesInterface) ([]string, error) {
	return action.GetVersionSet(cluster)
}

// These parse one of Helm's flags --set, --set-string, --set-json, --set-literal and --set-file into values.
var (
	Set        = strvals.ParseInto
	SetString  = strvals.ParseIntoString
	SetJSON    = strvals.ParseJSON
	SetLiteral = strvals.ParseLiteralInto
	SetFile    = strvals.ParseIntoFile
)
