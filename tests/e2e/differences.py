"""Every way in which the differential test lets memleased differ from memcached, and why.

CAS values are compared by the order in which they appear, and lifetimes to the nearest 1000 s.
Placeholders and invalid items, which here are absent to all but the meta commands, are made only
under the keys that those commands have to themselves.
"""

import collections

# `before`: it holds only for a memcached older than that version.
Difference = collections.namedtuple("Difference", "reason pattern replacement before",
                                    defaults=[None, (99,)])
REFERENCE = (1, 6, 45)
PAST = r"(-1|2592001)\b"

# Requests that are not sent.
AVOIDED = [
    Difference("After a key that is too long, memcached drops the replies to earlier requests.",
               r"get k{251}"),
    Difference("A word after delete's key is a hold-off here, and so must be a number.",
               r"delete a x"),
    Difference("For a lifetime in the past, t says 0 here; in memcached it wraps around.",
               rf"m[ga] (?=.* t\b).* [NT]{PAST}"),
    Difference("A prepend or append keeps an invalid item invalid here; memcached makes it valid.",
               r"ms (m\d|bT[EI]=) .* M[AP]"),
    Difference("md x changes the value, so here it changes the CAS too; memcached keeps it.",
               r"md (?!.* [EI]).* x"),
    Difference("memcached applies ma's T and E to the old item, unless it could count in place.",
               r"ma .* [TE]"),
    Difference("Arithmetic on a large value with a wrong CAS fails for one reason or the other.",
               r"ma (d|ZA==) .*C|binary (IN|DE)CRQ? d [^0]"),
    Difference("A binary set with a CAS that is too large leaves the item, as a text cas does.",
               r"binary SETQ? d [^0].*\r\nx{1048576}"),
    Difference("It ignored q when ma created an item.", r"ma (?=.* q).* N", before=REFERENCE),
    Difference("It took a gat with no key.", r"gat 100$", before=REFERENCE),
    Difference("These flags came later.", r"m[sda] .* (E\d|x)|ms .* (s\b|N)", before=REFERENCE),
]

# Parts of replies that are rewritten, on both sides, before they are compared.
REWRITTEN = [
    Difference("The words of an error differ between memcached's own versions.",
               r"(?m)^(CLIENT_ERROR (bad|invalid|duplicate) .*|ERROR)\r", "malformed\r"),
    Difference("k echoes a key as this request spelled it, not as the one that stored it did.",
               r" k\S+( b\b)?", " k"),
]

# Requests after which both sides are brought back into step: the key is read, or if its size
# differs, deleted.
COUNTING = Difference(
    "memcached counts in place, so it pads a shorter number with spaces, and the item stays read.",
    r"(?:incr|decr|ma|binary (?:IN|DE)CRQ?) (\S+)")

# A counter on which the two may disagree. The test then empties both, and goes on.
MISREAD_COUNTER = Difference(
    "It refused a number from 2^63 up if a minus sign lay in the memory behind it.",
    r"(9\d{18}|1\d{19})(\s|$)", before=REFERENCE)
