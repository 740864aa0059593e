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
	assert.Equal(t, []string{"status", `shop\x1b: info`, `shop\x1b: warning`, `shop\x1b: error`, `shop\x1b: failure`}, said)
	assert.NoError(t, log.Failure(nil))
}
