package access

import (
	"slices"
)

// Narrow returns the consent that admits only those whom both c and now admit.
func (c Consent) Narrow(now Consent, people Membership) Consent {
	narrowed := Consent{Requester: c.Requester, Channels: intersect(c.Channels, now.Channels)}
	switch {
	case c.Reviewers == nil && now.Reviewers == nil:
		return c
	case slices.Contains(c.Viewers(), everyDevice):
		narrowed.Reviewers = now.Reviewers
	case slices.Contains(now.Viewers(), everyDevice):
		narrowed.Reviewers = c.Reviewers
	default:
		narrowed.Reviewers = c.commonReviewers(now, people)
	}
	return narrowed
}

// Equal reports whether two consents have the same reviewers and channels.
func (c Consent) Equal(other Consent) bool {
	return (c.Reviewers == nil) == (other.Reviewers == nil) && slices.Equal(c.Reviewers, other.Reviewers) && slices.Equal(c.Channels, other.Channels)
}

func intersect(a, b []string) []string {
	return slices.DeleteFunc(append([]string{}, a...), func(item string) bool { return !slices.Contains(b, item) })
}

// Stranded reports whether a change of routes or people has left a request to nobody but admins.
func Stranded(was Consent, before Roster, now Consent, after Roster) bool {
	emptied := len(was.Reviewers) > 0 && len(now.Reviewers) == 0
	return emptied || was.answerable(before) && !now.answerable(after)
}

func (c Consent) answerable(roster Roster) bool {
	reaches := func(name string) bool {
		return slices.ContainsFunc(roster.identities[name], func(identity Identity) bool {
			return identity.Channel == "" || slices.Contains(c.Channels, identity.Channel)
		})
	}
	return c.Reviewers == nil || slices.ContainsFunc(c.Reviewers, func(key string) bool {
		if group, isGroup := GroupOfKey(key); isGroup {
			return slices.ContainsFunc(roster.Members(group), reaches)
		}
		name, named := ReviewerOfKey(key)
		return !named || reaches(name)
	})
}
