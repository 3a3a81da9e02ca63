package words

import "strings"

const clientOpen, clientClose = "client “", "”"

// ClientName marks a name that a gateway client chose for itself. No reviewer's or token's name has this form.
func ClientName(own string) string { return clientOpen + own + clientClose }

// Unmarked undoes ClientName, and leaves any other name as it is.
func Unmarked(name string) string {
	if own, marked := strings.CutPrefix(name, clientOpen); marked {
		return strings.TrimSuffix(own, clientClose)
	}
	return name
}
