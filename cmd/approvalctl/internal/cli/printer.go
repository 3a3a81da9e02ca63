package cli

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// Printer writes for people. Whatever it is given stays text, and only a terminal gets colour.
type Printer struct {
	w        io.Writer
	terminal *os.File
	colour   bool
}

// Stdout prints a command's results.
func Stdout(cmd *cobra.Command) *Printer { return NewPrinter(cmd.OutOrStdout()) }

// Stderr prints a command's progress, questions and errors.
func Stderr(cmd *cobra.Command) *Printer { return NewPrinter(cmd.ErrOrStderr()) }

// NewPrinter prints to w.
func NewPrinter(w io.Writer) *Printer {
	p := &Printer{w: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && !Settings().DumbTerminal {
		p.terminal, p.colour = file, !Settings().NoColour
	}
	return p
}

// IsTerminal reports whether the output is a terminal that can redraw.
func (p *Printer) IsTerminal() bool { return p.terminal != nil }

// Size returns the terminal's columns and rows. Anything else is endless.
func (p *Printer) Size() (columns, rows int) {
	if p.terminal == nil {
		return math.MaxInt32, math.MaxInt32
	}
	if columns, rows, err := term.GetSize(int(p.terminal.Fd())); err == nil && columns > 0 && rows > 0 {
		return columns, rows
	}
	return 80, 24
}

// Fit cuts a passing mention to the terminal's width, or to a length that suits a log.
func (p *Printer) Fit(spans ...Span) Line {
	columns, _ := p.Size()
	return Line(spans).Cut(min(columns, 200))
}

// Render returns the line as this printer would write it.
func (p *Printer) Render(line Line) string { return line.render(p.colour) }

// Line prints one line.
func (p *Printer) Line(spans ...Span) { fmt.Fprintln(p.w, p.Render(spans)) }

// Linef prints one plain line.
func (p *Printer) Linef(format string, args ...any) { p.Line(Plain(fmt.Sprintf(format, args...))) }

// Lines prints several lines in one write.
func (p *Printer) Lines(lines []Line) {
	texts := make([]string, len(lines)+1)
	for i, line := range lines {
		texts[i] = p.Render(line)
	}
	fmt.Fprint(p.w, strings.Join(texts, "\n"))
}

// Paragraph prints text that may hold line breaks. Later lines are indented, so that none passes for a message of its own.
func (p *Printer) Paragraph(lead Span, text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		if line != "" {
			p.Line(lead, Writing(line))
			lead = Plain("  ")
		}
	}
}

// Status replaces the terminal's last line, until the next Status. With no spans it clears the line.
// Anywhere else it prints nothing.
func (p *Printer) Status(spans ...Span) {
	if columns, _ := p.Size(); p.IsTerminal() {
		fmt.Fprint(p.w, "\r\x1b[K"+p.Render(Line(spans).Cut(columns-1)))
	}
}

// Table prints aligned columns, each row a Span per column. On a terminal it cuts the last column to fit.
func (p *Printer) Table(headers []string, rows [][]Span) {
	head := make([]Span, len(headers))
	for i, header := range headers {
		head[i] = Dim(header)
	}
	columns, _ := p.Size()
	p.Lines(Align(append([][]Span{head}, rows...), columns))
}

// Align lays cells out in columns, and cuts the last one to fit a width while leaving some of it.
func Align(rows [][]Span, columns int) []Line {
	const gap, leastOfLast = 2, 12
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], Line{cell}.Width())
		}
	}
	lines := make([]Line, len(rows))
	for n, row := range rows {
		last := len(row) - 1
		for i, cell := range row[:last] {
			lines[n] = append(lines[n], cell, Plain(strings.Repeat(" ", widths[i]-Line{cell}.Width()+gap)))
		}
		lines[n] = append(lines[n], Line{row[last]}.Cut(max(columns-lines[n].Width(), leastOfLast))...)
	}
	return lines
}

// Interactive reports whether a person can be asked: standard input is a terminal.
func Interactive(cmd *cobra.Command) bool {
	file, ok := cmd.InOrStdin().(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Confirm asks a question on the terminal. Anything but yes is no.
func Confirm(cmd *cobra.Command, question string) bool {
	fmt.Fprint(cmd.ErrOrStderr(), Plain(question).text, " [y/N] ")
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
