package explain

import (
	"bytes"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/recognise"
)

// verdict is what was learnt of a signature.
type verdict struct {
	signature           Signature
	ids                 []string
	cause, finding, fix lang.Text
	// fault is empty while the signature points at nobody.
	fault Fault
	notes []lang.Text
	// mistake is the receiver's own, where its computed signature proved one.
	mistake lang.Text
	// body is the one that was signed, where that was proved.
	body []byte
}

func (v *verdict) blame(id string, cause lang.Text) {
	v.ids, v.cause = append(v.ids, id), lang.Join(" ", v.cause, cause)
}

func (e *explainer) judgeSignature(webhook Webhook) verdict {
	scheme := webhook.Provider.Scheme
	if !recognise.Present(scheme.Signature[0], webhook.Request.Request) {
		return e.unsigned(webhook)
	}
	keys, given := e.rightKeys(webhook)
	if given {
		if found, ok := e.search(webhook, keys); ok {
			return found
		}
	}
	found := e.unproved(webhook, keys, given)
	found.notes = append(found.notes, e.clues(webhook)...)
	return found
}

// readWhole reports whether the capture has all of a request's headers, so that one which is missing was not sent.
func readWhole(webhook Webhook) bool {
	switch {
	case webhook.Form == capture.Text, webhook.Form == capture.BodyOnly, webhook.Stray != 0:
		return false
	case webhook.Form == capture.RawHTTP, webhook.Form == capture.Record:
		// Whoever copies only the headers that seem to matter leaves these out.
		return slices.ContainsFunc([]string{"Content-Type", "Content-Length", "Host", "User-Agent"}, func(name string) bool { return webhook.Headers.Get(name) != "" })
	}
	return true
}

// proves reports whether any key given matches a request's signature, perhaps once its body is mended.
func (e *explainer) proves(provider *recognise.Provider, request capture.Request, mend bool) bool {
	request.Pieces = &capture.Pieces{} // the key's id may be what is misread
	webhook := Webhook{Request: request, Provider: provider.Provider, known: provider}
	keys, given := e.rightKeys(webhook)
	if !given {
		return false
	}
	if slices.ContainsFunc(keys, func(key dialect.Key) bool { return provider.Scheme.Verify(request.Request, key) }) {
		return true
	}
	if mend && provider.Signed(request.Request) {
		_, _, mend = e.mend(webhook, keys)
		return mend
	}
	return false
}

// mend looks for a body that the signature matches. If there is none, it returns the likeliest that it tried.
func (e *explainer) mend(webhook Webhook, keys []dialect.Key) (_ repair, tried []repair, found bool) {
	const mostKept = 100
	before := e.budget
	for mended := range e.mendings(webhook) {
		if e.budget <= 0 {
			break
		}
		if slices.ContainsFunc(keys, func(key dialect.Key) bool {
			return e.matches(webhook.Provider.Scheme, key, webhook.Request.Request, mended.body)
		}) {
			e.budget = before // only what is in vain counts, so that every row of a large table is mended
			return mended, nil, true
		}
		if len(tried) < mostKept {
			tried = append(tried, mended)
		}
	}
	return repair{}, tried, false
}

func (e *explainer) unsigned(webhook Webhook) verdict {
	provider := webhook.Provider
	name := provider.Scheme.Signature[0].Name()
	switch {
	case !readWhole(webhook):
		found := verdict{signature: Unreadable, fault: PasteFault, fix: lang.T("Copy the request again, with its headers."),
			finding: lang.T("The text has the body, but no %s was found with it. It may have been sent and not logged.", name)}
		if _, given := e.rightKeys(webhook); webhook.Stray != 0 {
			found.finding = lang.T("Line %d has something like a signature, but it could not be placed as this request's %s. It may be cut, masked or another request's.", webhook.Stray, name)
		} else if !given {
			found.signature = Unverified
		}
		if provider.UnsignedBeforeKey && webhook.Stray == 0 {
			found.notes = append(found.notes, lang.T("If the request truly had none: %s sends unsigned events until a key is registered for their rail.", provider.Name))
		}
		return found
	case provider.UnsignedBeforeKey && !recognise.Present(provider.Scheme.Timestamp.Place, webhook.Request.Request):
		return verdict{signature: Unsigned, fault: KeyFault, ids: []string{"unsigned-before-key"},
			cause:   lang.T("It has neither signature nor timestamp, which is how %s sends events before a key is registered for their rail.", provider.Name),
			finding: lang.T("Anyone can send such a request, so a receiver that has a key is right to refuse it. Its retries most likely stay unsigned."),
			fix:     lang.T("Register a key for every rail. Confirm this payment with the provider, since the event cannot prove itself.")}
	}
	return verdict{signature: Unsigned, fault: UnknownFault,
		finding: lang.T("It has no %s, and %s would have sent one. A proxy or the log dropped it, or the request is not the provider's.", name, provider.Name),
		fix:     lang.T("Refuse such requests. Check whether a proxy, a gateway or the logger removes the header.")}
}

// search looks for a body and a key with which the signature matches: the right key first, then each suspect.
func (e *explainer) search(webhook Webhook, keys []dialect.Key) (verdict, bool) {
	scheme, request := webhook.Provider.Scheme, webhook.Request.Request
	if slices.ContainsFunc(keys, func(key dialect.Key) bool { return scheme.Verify(request, key) }) {
		return e.valid(webhook, repair{body: request.Body}), true
	}
	if e.budget <= 0 {
		return verdict{}, false
	}
	mended, tried, found := e.mend(webhook, keys)
	if found {
		return e.valid(webhook, mended), true
	}
	suspects := e.suspects(webhook)
	for _, mended := range tried {
		for _, suspect := range suspects {
			if !e.matches(suspect.Scheme, suspect.Key, request, mended.body) {
				continue
			}
			found := verdict{signature: Invalid, fault: suspect.fault, fix: suspect.Fix, body: mended.body,
				finding: lang.T("The signature matches only once the cause is corrected.")}
			found.blame(suspect.ID, suspect.Cause)
			for _, undone := range mended.undone {
				found.blame(undone.id, undone.cause)
			}
			return found, true
		}
	}
	return verdict{}, false
}

// matches verifies one guess, and charges it to the budget.
func (e *explainer) matches(scheme dialect.Scheme, key dialect.Key, request wire.Request, body []byte) bool {
	const overhead, pairOverhead = 1 << 10, 16 << 10
	if e.budget <= 0 {
		return false
	}
	e.budget -= len(body) + overhead
	if !scheme.Algorithm.Shared() {
		e.budget -= pairOverhead
	}
	request.Body = body
	return scheme.Verify(request, key)
}

func (e *explainer) valid(webhook Webhook, mended repair) verdict {
	found := verdict{signature: Valid, body: mended.body, finding: lang.T("The signature matches: it was made with this key, over this request.")}
	if webhook.Copy == capture.Printed {
		mended.undone = []damage{{id: "printed-object", cause: lang.T("The body was printed from a parsed object, not from the bytes that arrived.")}}
	}
	for _, undone := range mended.undone {
		found.blame(undone.id, undone.cause)
	}
	if !webhook.Provider.Scheme.Signed.Uses("body") {
		found.notes = append(found.notes, lang.T("%s does not sign the whole body, so a valid signature vouches only for the parts in the recipe.", webhook.Provider.Name))
	}
	if len(mended.undone) == 0 {
		return found
	}
	found.finding = lang.T("The signature matches once the change to this copy is undone, so the request that was sent is authentic.")
	if webhook.Exact {
		found.fault, found.fix = ReceiverFault, lang.T("This kind of file keeps every byte, so the body changed on its way in. Look for a proxy or a gateway that rewrites it.")
	} else if slices.ContainsFunc(found.ids, func(id string) bool {
		return id == "pretty-printed" || id == "reserialised" || id == "mojibake" || id == "rebuilt" || id == "printed-object"
	}) {
		found.notes = append(found.notes, lang.T("If the receiver verifies this copy of the body, that is its bug. %s", dialect.RawBodyAdvice()))
	}
	return found
}

// unproved is the verdict when no guess made the signature match, or there was no key to guess with.
func (e *explainer) unproved(webhook Webhook, keys []dialect.Key, given bool) verdict {
	scheme, request := webhook.Provider.Scheme, webhook.Request.Request
	copyAgain := lang.T("Save the request again, whole and unedited, and send it as a file. A HAR file keeps every byte.")
	cut, lost := cutShort(webhook), e.bytesLost(webhook)
	if !scheme.Signed.Uses("body") && !printedBody(webhook) {
		lost = lang.Text{} // the values that are signed are still there
	}
	keepBytes := lang.T("Log the headers and the raw body before anything parses it, and send that log as a file.")
	signed := webhook.known.Signed(request)
	switch kid := scheme.KeyID.First(request); {
	case !signed && !webhook.Exact && mask.MatchString(request.Headers.Get(scheme.Signature[0].Header)):
		return verdict{signature: Unreadable, fault: PasteFault, fix: copyAgain,
			finding: lang.T("The value of %s was masked or cut in this copy.", scheme.Signature[0].Name())}
	case !signed:
		return verdict{signature: Invalid, fault: PasteFault, fix: copyAgain,
			finding: lang.T("The value of %s does not have the shape of %s's signatures, so no key can match it. It was cut or masked, or someone else made it.", scheme.Signature[0].Name(), webhook.Provider.Name)}
	case scheme.Signed.Uses("timestamp") && scheme.Timestamp.Place.First(request) == "" && !readWhole(webhook):
		return verdict{signature: Unreadable, fault: PasteFault, fix: copyAgain,
			finding: lang.T("The signature covers %s, and no such value was found with it. A spreadsheet rounds it, as in 1.78527E+12.", scheme.Timestamp.Place.Name())}
	case scheme.Signed.Uses("timestamp") && scheme.Timestamp.Place.First(request) == "":
		return verdict{signature: Invalid, fault: PasteFault, fix: copyAgain,
			finding: lang.T("The signature covers %s, which is missing, so it cannot match.", scheme.Timestamp.Place.Name())}
	case !given:
		advice := lang.T("Pass --secret or --secret-file to verify the signature.")
		if webhook.Provider.PublishesKeys() {
			advice = lang.T("To verify the signature, save the provider's keys (%s) and pass the file to --jwks.", webhook.Provider.API.JWKSPath)
		}
		found := verdict{signature: Unverified, finding: lang.T("The signature has the right shape, but was not verified."), notes: []lang.Text{advice}}
		if !cut.IsZero() {
			found.notes = append(found.notes, cut)
		}
		return found
	case webhook.configured != "" && scheme.Algorithm.Shared():
		return verdict{signature: Unverified, finding: lang.T("The secret given does not match, but that proves nothing while another provider is set."),
			fix: lang.T("The secret may be the one for %s. Pass the one for %s.", webhook.configured, webhook.Provider.Name)}
	case !lost.IsZero() && (cut.IsZero() || printedBody(webhook)):
		return verdict{signature: Unreadable, fault: PasteFault, ids: []string{"bytes-lost"}, cause: lost, fix: keepBytes,
			finding: lang.T("The original bytes are lost, and could not be rebuilt, so this copy says nothing about the key or the request that was sent.")}
	case webhook.Pieces != nil && !webhook.Pieces.Sure:
		return verdict{signature: Unreadable, fault: PasteFault, cause: cut, fix: keepBytes,
			finding: lang.T("No reading of this text makes the signature match. The text may have changed the body or mixed up requests, so that proves nothing about the key or the request that was sent.")}
	case !cut.IsZero():
		return verdict{signature: Unreadable, fault: PasteFault, ids: []string{"cut"}, cause: cut, fix: copyAgain,
			finding: lang.T("Part of what was signed is missing, so this copy says nothing about the key or the request that was sent.")}
	case len(keys) == 0 && kid != "":
		return e.unknownKid(webhook, kid)
	case webhook.Provider.PublishesKeys():
		return verdict{signature: Invalid, fault: UnknownFault, fix: lang.Join(" ", refetchKeys(webhook.Provider), copyAgain),
			finding: lang.T("No usual copying error explains the mismatch. This copy cannot tell a wrong key from a changed body.")}
	}
	return verdict{signature: Invalid, fault: UnknownFault,
		finding: lang.T("No usual mistake in the copy or in the key explains the mismatch. One cannot tell a wrong secret from a changed body here."),
		fix:     lang.Join(" ", lang.T("Check that this is the secret that was registered when the event was sent."), copyAgain)}
}

// clues lists what looks wrong with a capture, without claiming that it is the cause.
func (e *explainer) clues(webhook Webhook) []lang.Text {
	var clues []lang.Text
	add := func(holds bool, clue lang.Text) {
		if holds {
			clues = append(clues, clue)
		}
	}
	scheme := webhook.Provider.Scheme
	length, declared := webhook.DeclaredLength()
	add(declared && length != len(webhook.Body) && length != len(bytes.TrimSpace(webhook.Body)) && cutShort(webhook).IsZero(),
		lang.T("Content-Length is %d, but the body here has %d bytes, so it is not the body that was sent.", length, len(webhook.Body)))
	add(webhook.Form == capture.CurlCmd, lang.T("Copy as cURL (cmd) is lossy: it can change line ends and accents. Ask for the bash form, or a HAR file."))
	add(webhook.Unexpanded != "", lang.T("The command holds %s, which a shell would have replaced. It was kept as text.", e.outside(webhook.Unexpanded)))
	add(bytes.Contains(webhook.Body, []byte("\ufffd")), lang.T("The body holds the replacement character, so an accent was lost for good."))
	add(strings.Contains(string(scheme.Signed), "{query:") && !strings.Contains(webhook.URL, "?"), lang.T("The signature covers the URL's query, and this capture has none."))
	if e.Secret != "" && scheme.Algorithm.Shared() {
		add(AssignedSecret(e.Secret) != "", AssignmentHint())
		_, err := scheme.Secret.Decode(e.Secret)
		add(err != nil, lang.T("The secret given cannot be decoded from %s, as this provider's secrets can.", scheme.Secret.Encoding))
		add(len(webhook.Provider.Rails) > 1 && e.OtherSecret == "", lang.T("Each rail has its own key. Pass the other rail's to --other-secret to try it."))
	}
	add(e.budget <= 0, lang.T("The capture is too large to try every cause on every request. Pick this one with --request %d.", webhook.Number))
	return clues
}
