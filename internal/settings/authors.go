package settings

import (
	"cmp"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
)

// Authors says who last changed each of the two shell texts.
type Authors struct{ PreRun, PostRun Authorship }

// Authorship is who wrote a text, and who approved it, if anybody did.
type Authorship struct{ Author, Approver string }

// Sentence says both, of the text with this title.
func (a Authorship) Sentence(title string) string {
	if a.Approver == "" {
		return fmt.Sprintf("%s was written by %s. Nobody else approved it.", title, cmp.Or(a.Author, "someone unknown"))
	}
	return fmt.Sprintf("%s was written by %s, and approved by %s.", title, a.Author, a.Approver)
}

// Of returns a Sentence for each of the two texts that is not empty.
func (a Authors) Of(preRun, postRun string) (sentences []string) {
	if preRun != "" {
		sentences = append(sentences, a.PreRun.Sentence("Pre Run"))
	}
	if postRun != "" {
		sentences = append(sentences, a.PostRun.Sentence("Post Run"))
	}
	return sentences
}

// after returns the authors as an actor's save of next, in the place of before, leaves them.
func (a Authors) after(actor auth.Actor, before, next Settings) Authors {
	by := Authorship{actor.Signature(), actor.Approver()}
	if before.PreRun() != next.PreRun() {
		a.PreRun = by
	}
	if before.PostRun() != next.PostRun() {
		a.PostRun = by
	}
	return a
}
