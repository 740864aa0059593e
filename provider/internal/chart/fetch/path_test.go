package fetch

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFileURLNamesAPath(t *testing.T) {
	assert.Equal(t, "C:/my charts/shop", localPath("file:///C:/my%20charts/shop", "windows"))
	assert.Equal(t, "C:/shop", localPath("file://C:/shop", "windows"))
	for address, want := range map[string]string{
		"file:///srv/shop": "/srv/shop", "file://./shop": "./shop", "oci://host/shop": "oci://host/shop", "./100%": "./100%",
	} {
		assert.Equal(t, want, localPath(address, "linux"))
	}
}
