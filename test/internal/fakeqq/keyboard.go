package fakeqq

import (
	"slices"
	"unicode/utf8"
)

type keyboard struct {
	Template string `json:"id"`
	Content  struct {
		Rows []struct {
			Buttons []key `json:"buttons"`
		} `json:"rows"`
	} `json:"content"`
}

type key struct {
	ID     string `json:"id"`
	Render struct {
		Label   string `json:"label"`
		Visited string `json:"visited_label"`
		Style   int    `json:"style"`
	} `json:"render_data"`
	Action struct {
		Type       int    `json:"type"`
		Data       string `json:"data"`
		Permission *struct {
			Type int `json:"type"`
		} `json:"permission"`
		Modal struct {
			Content string `json:"content"`
			Confirm string `json:"confirm_text"`
			Cancel  string `json:"cancel_text"`
		} `json:"modal"`
	} `json:"action"`
}

func (k keyboard) buttons() ([]Button, *Refusal) {
	if k.Template != "" || len(k.Content.Rows) == 0 {
		return nil, refuse(305007, "the keyboard has no rows, or names an unknown template")
	}
	var buttons []Button
	for i, row := range k.Content.Rows {
		if i >= 5 || len(row.Buttons) > 5 || len(row.Buttons) == 0 {
			return nil, refuse(40034029, "a keyboard has up to 5 rows of 1 to 5 buttons")
		}
		for _, key := range row.Buttons {
			repeated := slices.ContainsFunc(buttons, func(b Button) bool { return b.ID == key.ID })
			if repeated || !key.valid() {
				return nil, refuse(305007, "bad button "+key.ID)
			}
			buttons = append(buttons, Button{
				ID: key.ID, Label: key.Render.Label, VisitedLabel: key.Render.Visited,
				Data: key.Action.Data, Link: key.Action.Type == 0, Confirm: key.Action.Modal.Content,
			})
		}
	}
	return buttons, nil
}

func (k key) valid() bool {
	length := utf8.RuneCountInString
	modal := k.Action.Modal
	return k.Render.Label != "" && length(k.Render.Label) <= 10 && length(k.Render.Visited) <= 10 &&
		slices.Contains([]int{0, 1, 3, 4}, k.Render.Style) &&
		slices.Contains([]int{0, 1, 2}, k.Action.Type) && k.Action.Data != "" && k.Action.Permission != nil &&
		length(modal.Content) <= 40 && length(modal.Confirm) <= 4 && length(modal.Cancel) <= 4
}
