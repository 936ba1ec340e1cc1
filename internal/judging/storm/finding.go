package storm

import (
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

// tell ends a check with the finding and its story.
func (f *finding) tell(t *judge.Trial) {
	p := f.shown
	for _, line := range p.told {
		t.Tell(line.text)
		for _, exchange := range line.exchanges {
			t.Keep(lang.Text{}, exchange)
		}
	}
	for _, outcome := range p.life() {
		if e := p.events[outcome]; e.retries > 0 {
			t.Tell(lang.T("Retried %s, up to attempt %d: %s", e.message.Event, e.attempts, sender.Describe(e.answer)))
			t.Keep(lang.Text{}, e.answer)
		}
	}
	t.Tell(lang.T("The probe read %s", p.reading.Text()))

	told := f.describe(t)
	told.What = lang.Join(" ", told.What, f.recurrence())
	t.Broken(told)
}

func (f *finding) describe(t *judge.Trial) judge.Finding {
	p := f.shown
	told := judge.Finding{Expected: f.want.Text(), Got: p.reading.Text()}
	switch f.symptom {
	case refused, repeatRefused:
		e := p.events[f.outcome]
		told.Expected, told.Got = lang.Raw(t.Provider.Delivery.SuccessText()), t.Answer(e.answer)
		told.What = lang.T("The receiver refused an authentic %s, and every retry of it. In the end the provider would give up.", e.message.Event)
		if f.symptom == repeatRefused {
			told.What = lang.T("The receiver acknowledged %s, and then kept refusing its repeat. The provider would send it again and again.", e.message.Event)
		}
	case forged:
		told.What = lang.T("The receiver acted on a forgery. Anyone who knows the URL can change a payment.")
	case doubled:
		told.What = lang.T("The payment has more effects than its events cause when each comes once: money moved twice.")
		told.Expected = lang.T("a count of at most %d", f.want.Effects)
	case lost:
		told.What = lang.T("The receiver acknowledged %s, the payment's last event, and the payment does not show it. The provider will not send it again.", p.events[f.outcome].message.Event)
		if f.always {
			told.Expected = lang.T("a change of state, or an effect")
		}
	}
	told.Fix = f.fix(t.Provider)
	return told
}

// fix returns advice for the shapes that the rule's own fix does not cover, or nothing.
func (f *finding) fix(provider *dialect.Provider) lang.Text {
	p, rule := f.shown, f.rule(provider)
	switch {
	case !f.shrunk:
	case f.symptom == lost && len(p.steps) == 1 && f.recurred < f.plays:
		return lang.T("Store each event before you answer, and look in the receiver's log for a write or a job that fails now and then.")
	case f.symptom == lost && p.has(cut):
		return lang.T("Record an event as seen only after its whole body has arrived and is verified.")
	case f.symptom == doubled && rule == ruleOnceLater && len(p.life()) > 1:
		return lang.T("Keep %s for good, in a column with a unique index. A later event of the same payment must not clear or replace the record of an earlier one.", provider.Rules.DedupeAdvice)
	case f.symptom == lost && (rule == ruleReversal || rule == ruleAfterUnknown) && len(p.deliveries()) > len(p.life()):
		return lang.T("Without the repeat this works, so look at what the receiver does with a duplicate: it must acknowledge it, and change nothing.")
	}
	return lang.Text{}
}

func (f *finding) recurrence() lang.Text {
	switch {
	case !f.shrunk && f.recurred == 0 && f.plays >= mostPlays:
		return lang.T("It happened in the storm, and in none of %d plays alone, so it may need the load of other payments. These are all its steps, and the rule is the likeliest.", f.plays)
	case !f.shrunk:
		return lang.T("The run stopped before this was shrunk, so the rule is only the likeliest.")
	case f.recurred < f.plays:
		return lang.T("It is a race: these steps showed it in %d of %d plays on new ids.", f.recurred, f.plays)
	}
	return lang.T("These steps showed it in all of %d plays on new ids.", f.plays)
}
