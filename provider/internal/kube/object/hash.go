package object

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Hash is 16 characters that are the same for equal content in any key order. It is unknown if the content is.
func Hash(content any, salt string) string {
	encoded, _ := json.Marshal(content)
	if salt == Unknown || bytes.Contains(encoded, []byte(Unknown)) {
		return Unknown
	}
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write(encoded)
	return hex.EncodeToString(mac.Sum(nil)[:8])
}
