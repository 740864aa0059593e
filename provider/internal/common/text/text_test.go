package text

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestForeignTextStaysText(t *testing.T) {
	assert.Equal(t, "a\\u001b[2J\\u000d\\u202e\n\t<{ %reset%}> é", Plain("a\x1b[2J\r\u202e\r\n\t<{%reset%}> é"))
	assert.Equal(t, `a\nb`, Line("a\nb"))

	const awkward = `a'b $HOME "c" $(d)`
	echoed, err := exec.Command("sh", "-c", "printf %s "+ShellQuote(awkward)).Output()
	require.NoError(t, err)
	assert.Equal(t, awkward, string(echoed))
}
