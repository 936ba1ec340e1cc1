package reference

import (
	"context"
	"crypto"
	"crypto/hmac"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	hmacPrefix = "sha256="
	rsaSize    = 256 // bytes in an RSA-2048 signature
)

var (
	errSignature    = errors.New("wrong signature")
	errOddSignature = fmt.Errorf("%w: not even of the right shape", errSignature)
	errStale        = errors.New("the timestamp is missing, unreadable or too far from now")
)

// verify returns nil for an event that is authentic and fresh.
func (r *Receiver) verify(ctx context.Context, in inbound) error {
	p, header := r.provider, in.header
	if p.authentic != nil {
		switch timestamp, ok := p.authentic(in, r.cfg.Secret); {
		case !ok:
			return errSignature
		case p.parseTimestamp != nil && !r.fresh(timestamp, time.Now()):
			return errStale
		}
		return nil
	}
	signature, present := header.Get(p.signatureHeader), header.Values(p.signatureHeader) != nil
	if r.cfg.NoKey || r.cfg.has(VerifiesNothing) ||
		r.cfg.has(SkipsMissingSignature) && !present ||
		r.cfg.has(SkipsEmptySignature) && present && signature == "" {
		return nil
	}
	body := r.bytesToVerify(in.body)
	if !p.usesHMAC() {
		return r.verifyRSA(ctx, signature, header.Get(p.keyIDHeader), body)
	}
	timestamp := header.Get(p.timestampHeader)
	if err := r.verifyHMAC(signature, timestamp, body); err != nil {
		return err
	}
	if !r.fresh(timestamp, time.Now()) {
		return errStale
	}
	return nil
}

func (r *Receiver) verifyHMAC(signature, timestamp string, body []byte) error {
	lead := timestamp + r.provider.separator
	switch {
	case r.cfg.has(OtherSeparator):
		lead = timestamp + r.provider.otherSeparator
	case r.cfg.has(SignsBodyAlone):
		lead = ""
	}
	for _, key := range r.hmacKeys() {
		if r.matches(signature, hmacPrefix+hex.EncodeToString(mac([]byte(key), lead+string(body)))) {
			return nil
		}
	}
	digits, prefixed := strings.CutPrefix(signature, hmacPrefix)
	if sum, err := hex.DecodeString(digits); !prefixed || err != nil || len(sum) != sha256.Size {
		return errOddSignature
	}
	if r.cfg.has(ChecksShapeOnly) {
		return nil
	}
	return errSignature
}

func (r *Receiver) hmacKeys() []string {
	secret := r.cfg.Secret
	switch {
	case r.cfg.has(KeyHexDecoded):
		decoded, _ := hex.DecodeString(secret) // like Node, it keeps what comes before a bad digit
		return []string{string(decoded)}
	case r.cfg.has(KeyWithNewline):
		return []string{secret + "\n"}
	case r.cfg.has(KeyPrefixStripped):
		return []string{strings.TrimPrefix(secret, "whsec_")}
	case r.cfg.has(SecretUnset):
		return []string{""}
	case r.cfg.has(AcceptsEmptyKey):
		return []string{secret, ""}
	case r.cfg.has(AcceptsOtherSecret):
		return []string{secret, r.cfg.OtherSecret}
	}
	return []string{secret}
}

func (r *Receiver) matches(got, want string) bool {
	const byteInHex = 2
	switch {
	case r.cfg.has(ExpectsBareHex):
		return hmacPrefix+got == want
	case r.cfg.has(ComparesPrefix):
		return got != "" && strings.HasPrefix(want, got)
	case r.cfg.has(IgnoresFirstByte):
		return len(got) == len(want) && strings.HasSuffix(got, want[len(hmacPrefix)+byteInHex:])
	case r.cfg.has(IgnoresLastByte):
		return len(got) == len(want) && strings.HasPrefix(got, want[:len(want)-byteInHex])
	}
	return hmac.Equal([]byte(got), []byte(want))
}

func (r *Receiver) verifyRSA(ctx context.Context, signature, kid string, body []byte) error {
	decoded, err := base64.StdEncoding.DecodeString(signature)
	if err != nil || len(decoded) != rsaSize {
		return errOddSignature
	}
	digest := sha256.Sum256(body)
	signedBy := func(key *rsa.PublicKey) bool {
		return rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], decoded) == nil
	}

	key, err := r.keys.find(ctx, kid)
	switch {
	case r.cfg.has(TriesEveryKey) && slices.ContainsFunc(r.keys.all(), signedBy),
		r.cfg.has(SkipsUnknownKid) && errors.Is(err, errUnknownKid):
		return nil
	case err != nil:
		return err
	case signedBy(key) || r.cfg.has(ChecksShapeOnly):
		return nil
	}
	return errSignature
}

func (r *Receiver) fresh(timestamp string, now time.Time) bool {
	if r.cfg.has(NoFreshness) {
		return true
	}
	if timestamp == "" {
		return r.cfg.has(AllowsMissingTimestamp)
	}
	sent, err := r.provider.parseTimestamp(timestamp)
	if err != nil {
		return r.cfg.has(AllowsUnreadableTimestamp)
	}
	age, window := now.Sub(sent), 5*time.Minute
	switch {
	case r.cfg.has(SecondsForMillis):
		seconds, _ := strconv.ParseInt(timestamp, 10, 64) // read without error just above
		age = now.Sub(time.Unix(seconds, 0))
	case r.cfg.has(ChecksPastOnly):
		age = max(age, 0)
	case r.cfg.has(OneMinuteWindow):
		window = time.Minute
	case r.cfg.has(ComparesTimeOfDay):
		age -= age.Round(24 * time.Hour)
	}
	return age.Abs() <= window
}
