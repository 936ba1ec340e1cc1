package explain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// suspect is a way in which a request may have been signed, other than the one expected.
type suspect struct {
	dialect.Mistake
	fault Fault
}

// rightKeys returns the keys that a correct receiver would try, and whether any key was given at all.
func (e *explainer) rightKeys(webhook Webhook) (keys []dialect.Key, given bool) {
	scheme := webhook.Provider.Scheme
	if scheme.Algorithm.Shared() {
		return []dialect.Key{{Secret: e.Secret}}, e.Secret != ""
	}
	if key, err := scheme.KeyFrom(e.Secret); err == nil {
		return []dialect.Key{key}, true // a key given as PEM
	}
	for _, key := range e.Keys {
		if scheme.KeyID.IsZero() || webhook.Pieces != nil && !webhook.Pieces.Sure || key.ID == scheme.KeyID.First(webhook.Request.Request) {
			keys = append(keys, key)
		}
	}
	return keys, len(e.Keys) > 0
}

func (e *explainer) suspects(webhook Webhook) []suspect {
	provider := webhook.Provider
	if !provider.Scheme.Algorithm.Shared() {
		return e.otherPublishedKeys(webhook)
	}
	suspects := slices.Concat(e.otherSecret(provider), spoiltSecrets(provider.Scheme, e.Secret))
	for _, mistake := range provider.Scheme.Mistakes(dialect.Key{Secret: e.Secret}) {
		if mistake.Form == nil { // a body written again is damage, and is tried as such
			mistake.Cause = lang.T("It was not signed as %s signs, but by a tool that repeats a common mistake. %s", provider.Name, mistake.Cause)
			suspects = append(suspects, suspect{mistake, SenderFault})
		}
	}
	return suspects
}

func (e *explainer) otherSecret(provider *dialect.Provider) []suspect {
	if e.OtherSecret == "" {
		return nil
	}
	mistake := dialect.Mistake{
		ID: "key-other", Scheme: provider.Scheme, Key: dialect.Key{Secret: e.OtherSecret},
		Cause: lang.T("The two sides hold different keys: one has the other secret, as happens after a rotation."),
		Fix:   lang.T("Give the receiver the secret that is registered with the provider now."),
	}
	if len(provider.Rails) > 1 {
		mistake.ID = "key-other-rail"
		mistake.Cause = lang.T("The two sides hold different keys: one has the other rail's key. Each rail (%s) has its own.", strings.Join(provider.Rails, ", "))
		mistake.Fix = lang.T("Register the same key for every rail, or give each rail its own URL and verify with that rail's key.")
	}
	return []suspect{{mistake, KeyFault}}
}

var assignment = regexp.MustCompile(`^(?:export +|set +)?[A-Za-z_][\w.]* *(?:=|: ) *["']?([^=\s"'][^\s"']*)["']?;?$`)

// AssignedSecret returns the value of a secret that was given as NAME=value, or "".
func AssignedSecret(secret string) string {
	if parts := assignment.FindStringSubmatch(strings.TrimSpace(secret)); parts != nil {
		return parts[1]
	}
	return ""
}

// AssignmentHint is what to say of such a secret.
func AssignmentHint() lang.Text {
	return lang.T("The secret given has the form NAME=value, as in a .env file. Only the value is the secret.")
}

// spoiltSecrets guesses what the true secret was, if the given one was spoilt on its way here.
func spoiltSecrets(scheme dialect.Scheme, given string) []suspect {
	var suspects []suspect
	add := func(id, original string, cause lang.Text) {
		if original != given && original != "" {
			suspects = append(suspects, suspect{dialect.Mistake{
				ID: id, Cause: cause, Scheme: scheme, Key: dialect.Key{Secret: original},
				Fix: lang.T("Store the secret exactly as the provider gave it, with nothing added, removed or converted."),
			}, KeyFault})
		}
	}
	trimmed, prefix := strings.TrimSpace(given), scheme.Secret.Prefix
	add("secret-white-space", trimmed, lang.T("The secret given has white space, such as a space or a newline, around it."))
	add("secret-assignment", AssignedSecret(given), AssignmentHint())
	add("secret-quoted", strings.Trim(trimmed, `"'“”`), lang.T("The secret given has quotation marks around it."))
	add("secret-prefix-stripped", prefix+trimmed, lang.T("The secret given has had its %s prefix stripped.", prefix))
	add("secret-upper-case", strings.ToLower(trimmed), lang.T("The secret given was changed to upper case."))
	for _, encoding := range []dialect.Encoding{dialect.Hex, dialect.Base64} {
		add("secret-"+string(encoding)+"-decoded", prefix+encoding.Encode([]byte(given)), lang.T("The secret given is the real one after %s decoding.", encoding))
	}
	return suspects
}

func (e *explainer) otherPublishedKeys(webhook Webhook) []suspect {
	scheme := webhook.Provider.Scheme
	var suspects []suspect
	for _, key := range e.Keys {
		suspects = append(suspects, suspect{dialect.Mistake{
			ID: "kid-mismatch", Scheme: scheme, Key: key,
			Cause: lang.T("It was signed by the key %q, but %s names the kid %q: the keys were rotated, or the header was changed.",
				e.outside(key.ID), scheme.KeyID.Name(), e.outside(scheme.KeyID.First(webhook.Request.Request))),
			Fix: refetchKeys(webhook.Provider),
		}, KeyFault})
	}
	return suspects
}

// unknownKid is the verdict on a request that names a key which the JWKS lacks.
func (e *explainer) unknownKid(webhook Webhook, kid string) verdict {
	var listed []string
	for _, key := range e.Keys {
		listed = append(listed, key.ID)
	}
	return verdict{
		signature: Invalid, fault: KeyFault, ids: []string{"kid-unknown"},
		cause:   lang.T("It names the kid %q, and the JWKS given lists only %s. That is what a rotated key looks like to an old JWKS.", e.outside(kid), e.outside(strings.Join(listed, ", "))),
		finding: lang.T("No key in the JWKS verifies the signature. If a fresh JWKS lacks this kid too, the key was retired or the request is forged."),
		fix:     refetchKeys(webhook.Provider),
	}
}

func refetchKeys(provider *dialect.Provider) lang.Text {
	return lang.T("Fetch the JWKS (%s) again whenever a kid is unknown, and pick the key by its kid.", provider.API.JWKSPath)
}
