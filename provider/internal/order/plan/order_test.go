package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"helm.sh/helm/v3/pkg/releaseutil"
)

func TestKindOrderIsHelms(t *testing.T) {
	assert.Equal(t, []string(releaseutil.InstallOrder), installOrder)
}
