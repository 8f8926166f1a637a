package room

import "strings"

// calloutThought returns the line under the first "> [!abstract] Governing Thought".
func calloutThought(body string) string {
	for {
		before, after, found := strings.Cut(body, "[!abstract]")
		if !found {
			return ""
		}
		body = after
		if !strings.HasSuffix(trim(before), ">") || !startsWith(after, isSpace) {
			continue
		}
		rest, titled := strings.CutPrefix(skipSpace(after), "Governing Thought")
		gap := leading(rest, isSpace)
		if rest, quoted := strings.CutPrefix(rest[len(gap):], ">"); titled && quoted && strings.HasSuffix(gap, "\n") {
			return trim(firstLine(skipSpace(rest)))
		}
	}
}

// countArguments counts the numbered claims or, if there are none, the outer bullets under Key Claims.
func countArguments(body string) int {
	if claims := count(lineStarts(body), isClaim); claims > 0 {
		return claims
	}
	return count(lineStarts(block(body, "Key Claims")), isBullet)
}

func meceStatus(body string) string {
	switch bullets := count(indentEnds(block(body, "MECE Issue Tree", "MECE Argument")), isBullet); {
	case bullets >= 3:
		return mecePass
	case bullets > 0:
		return meceWarn
	}
	return meceFail
}

func isClaim(line string) bool {
	title, _ := cutMarker(line, "###")
	rest, _ := cutFold(title, "Claim")
	return startsWith(rest, isSpace) && startsWith(skipSpace(rest), isDigit)
}

func isBullet(line string) bool {
	_, ok := cutMarker(line, "-")
	return ok
}

// block returns the first "##" heading whose title starts with one of these, and what is under it.
func block(body string, titles ...string) string {
	for line := range lineStarts(body) {
		heading, _ := cutMarker(line, "##")
		for _, title := range titles {
			if strings.HasPrefix(heading, title) {
				return untilHeading(heading)
			}
		}
	}
	return ""
}

func untilHeading(text string) string {
	for line := range lineStarts(text) {
		if _, ok := cutMarker(line, "##"); ok {
			return text[:len(text)-len(line)]
		}
	}
	return text
}
