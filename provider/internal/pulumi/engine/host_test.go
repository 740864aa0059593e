package engine

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMessageBeginsWithItsChartsName(t *testing.T) {
	var said []string
	log := NewLog("", func(_ Level, _ URN, message string) { said = append(said, message) }).Of("shop\x1b")
	log.Status("status")
	log.Info("info")
	log.Warn("warning")
	log.Error("error")
	said = append(said, log.Failure(errors.New("failure")).Error())
	assert.Equal(t, []string{"status", `shop\u001b: info`, `shop\u001b: warning`, `shop\u001b: error`, `shop\u001b: failure`}, said)
	assert.NoError(t, log.Failure(nil))
}
