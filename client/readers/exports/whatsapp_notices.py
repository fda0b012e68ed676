"""Tells what a person typed from what WhatsApp wrote under their name.

iOS starts its own words with U+200E in every language. Android puts most of them in angle brackets, and the rest
can only be known by their wording.
"""

import re
import unicodedata

from fedmoji.client.readers.archives import MEDIA
from fedmoji.client.readers.log import Skip
from fedmoji.client.readers.scanner import scan

_MARK = "\u200e"
_BLANK = f"{_MARK}\u200f\u202a\u202b\u202c \t\n\u00a0"
_LONGEST_NOTICE = 200

_DELETED = (
    "you deleted this message( as admin)?|this message was deleted( by (an )?admin.*)?",
    "du hast diese nachricht gelöscht|diese nachricht wurde gelöscht",
    "(eliminaste|borraste|has eliminado|se eliminó) este mensaje|este mensaje (fue|ha sido) eliminado",
    "(vous avez|tu as) supprimé ce message|ce message a été supprimé",
    "(você )?(apagou|eliminou|excluiu) es[st]a mensagem|(es[st]a )?mensagem (foi )?(apagada|eliminada)",
    "hai eliminato questo messaggio|questo messaggio è stato eliminato",
    "(u|je|jij) (hebt|heeft) dit bericht verwijderd|dit bericht (is|werd) verwijderd",
    "has (suprimit|esborrat) aquest missatge|aquest missatge (s'ha suprimit|està esborrat)",
    "a[țţ]?i [șş]ters acest mesaj|acest mesaj a fost [șş]ters",
    "du (raderade|har raderat|har tagit bort) (det här |detta )?meddelandet?",
    "(det här|detta) meddelandet? (raderades|har raderats)",
    "du (har )?slettet (denne|den) (meldingen|besked)|du slettede denne besked",
    "denne (meldingen ble|besked (er blevet|blev)) slettet",
    "poistit tämän viestin|tämä viesti (poistettiin|on poistettu)|kustutasid selle sõnumi|see sõnum on kustutatud",
    r"usun[ąę]\S+ tę wiadomość|ta wiadomość została usunięta",
    r"tuto zprávu jste (smazal|odstranil)\S*|tato zpráva byla (smazána|odstraněna)",
    "túto správu ste odstránili|táto správa bola odstránená|to sporočilo (ste izbrisali|je bilo izbrisano)",
    "izbrisali ste ovu poruku|ova (je poruka|poruka je) izbrisana",
    "törölted ezt az üzenetet|ezt az üzenetet törölted|ez az üzenet törlésre került",
    "jūs izdzēsāt šo ziņu|šī ziņa tika izdzēsta|jūs ištrynėte šią žinutę|ši žinutė buvo ištrinta",
    "вы удалили (это|данное) сообщение|(это|данное) сообщение (было )?удалено",
    "ви видалили це повідомлення|це повідомлення (було )?видалено|изтрихте това съобщение|съобщението беше изтрито",
    "διαγράψατε (αυτό )?το μήνυμα|αυτό το μήνυμα διαγράφηκε|bu mesajı sildiniz|bu mesaj silindi",
    "(anda|kamu) (telah )?(menghapus pesan|memadamkan mesej) ini|(pesan|mesej) ini (telah )?(dihapus|dipadam)",
    "bạn đã x(óa|oá) tin nhắn này|tin nhắn này đã bị x(óa|oá)|umefuta ujumbe huu|ujumbe huu ulifutwa",
    "คุณ(ได้)?ลบข้อความนี้(แล้ว)?|ข้อความนี้(ได้)?ถูกลบ(แล้ว)?",
    "(لقد |أنت )?حذَ?فت هذه الرسالة|تم حذف هذه الرسالة|شما این پیام را حذف کردید|این پیام حذف شد(ه است)?",
    "מחקת (את ה)?הודעה ה?זו|הודעה זו נמחקה|آپ نے یہ میسج حذف کر دیا ہے|یہ میسج حذف کر دیا گیا ہے",
    "(आपने )?यह (मैसेज|संदेश) (डिलीट|मिटा|हटा).{0,20}|तुम्ही हा मेसेज हटवला",
    "(আপনি )?এই (মেসেজটি|বার্তাটি) (বাদ|মুছে).{0,20}",
    "[您你]已?[删刪]除了?(此|这条|這則)(消息|訊息|信息)|(此|这条|這則)(消息|訊息|信息)已被?[删刪]除",
    "(この)?メッセージ(を削除しました|は削除されました)|삭제[한된] 메시지입니다|이 메시지(를 삭제했|는 삭제되었)습니다",
)
_SYSTEM = (
    r"(missed|silenced) (group )?(voice|video) call|waiting for this message(\. .*)?",
    r"messages (and calls|to this (chat|group).*) are .*end-to-end encrypt.*",
    "verpasster (gruppen-?)?(sprach|video)anruf|(video)?llamada (de voz )?perdida|appel (vocal|vidéo) manqué",
    "(video)?(chamada|ligação) (de (voz|vídeo) )?perdida|(chiamata vocale|videochiamata) persa",
    "gemiste? (spraak|video-?)(oproep|gesprek)|пропущенный (аудио|видео)звонок|пропущений (аудіо|відео)дзвінок",
    "cevapsız (sesli|görüntülü) arama|panggilan (suara|video) tak terjawab|missat (röst|video)samtal",
    r"nieodebrane poł\S+( głosowe| wideo)?|vastaamaton (ääni|video)puhelu|مكالمة (صوتية|فيديو) فائتة",
    "未接(语音|视频|語音|視像|視訊)通[话話]|(音声通話|ビデオ通話)?不在着信|부재중 (전화|영상통화)",
)
_OMITTED = (
    "null|live location shared|live-standort (wird )?geteilt|ubicación en tiempo real compartida",
    r"[\w ]{2,20} ?: https?://(maps\.google\.com/\?q=|maps\.apple\.com/\?|foursquare\.com/v/)\S+",
    "(view once )?(image|photo|video|audio|sticker|gif|document|contact card|video note|voice message) omitted",
    "(bild|video|audio|sticker|gif|dokument) weggelassen|(afbeelding|video|audio|sticker|gif) weggelaten",
    "(imagen|imagem|v[ií]deo|[aá]udio|sticker|figurinha|gif|documento) (omitid|ocultad)[oa]",
    "(image|vidéo|audio|sticker|gif|document) (absente?|omise?|retiré)|(immagine|video|audio|sticker) omess[oa]",
    r".{1,150}: https?://foursquare\.com/v/\w+",
    r"(ה?(תמונה|סרטון|וידאו|שמע|מדבקה|סטיקר|מסמך)|gif)( \S+)? הושמטה?",
)
_WORDED = re.compile(
    "|".join(
        f"(?P<{reason.name}>{'|'.join(wordings)})"
        for reason, wordings in ((Skip.DELETED, _DELETED), (Skip.SYSTEM, _SYSTEM), (Skip.MEDIA, _OMITTED))
    )
)

# In brackets, WhatsApp writes words of some language. People write <3, <b> and <😂>.
_PICTURES = "\u203c-\u2b55\U0001f000-\U0001faff"
_BRACKETED = re.compile(rf"<{_MARK}?(?=[^\W\d])(?![a-zA-Z]*>)[^<>=\n{_PICTURES}]{{3,80}}>$")
_NAMED_FILE = re.compile(r"<[^\W\d][^<>:\n]{1,30}[:：]\s?\u200e?([^<>/\n]{1,255}\.\w{2,8})>")
_SUFFIX = f"(?i:{MEDIA}|txt|[ct]sv|xlsx?|zip|jsonl?|xml|epub|rar|7z|gz|od[stp]|rtf|ics|gpx|html|pages|numbers|pkpass)"
_ANDROID_FILE = re.compile(rf"(.{{1,255}}\.{_SUFFIX}|DOC-\d{{8}}-WA\d+\.?) ?[(（][^()\d{_PICTURES}]{{2,30}}[)）]")
_OLD_IOS_FILE = re.compile(rf"(.{{1,255}}\.{_SUFFIX}) <{_MARK}?[^\W\d]{{2,30}}>")
_DOCUMENT = re.compile(rf".{{1,255}}(\.{_SUFFIX}| • {_MARK}?\d.{{0,30}})")
_COLON, _VOTES = "[ \u00a0\u202f]?[:：]", r"[^\n]{0,200}[(（][^()\n\d]{0,10}\d[^()\n]{0,20}[)）]"
_POLL = re.compile(rf"([^\s\d:：]{{1,20}}){_COLON}\n[^\n]*\n([^\n\d:：]{{1,20}}{_COLON}){_VOTES}(?:\n\2{_VOTES})*+")
_EVENT = re.compile(r"EVENT: .*\nEvent Start time: ", re.DOTALL)
# The app fills in the name of whoever is mentioned, with any emoji in it.
_MENTION = re.compile("@\u2068[^\u2068\u2069\n]{1,100}\u2069")
_FORWARDED = re.compile(r"\[(Forwarded( many times)?|Weitergeleitet|Reenviado|Transféré|Encaminhada|Inoltrato)\]")


def typed(text: str, marked: bool) -> tuple[str | Skip, str | None]:
    """What the author typed, or why nothing was; and the name of the file that came with it, if any.

    `marked` says that the line began with a mark, which on iOS means that something is attached.
    """
    if text.endswith(">") and (file := _OLD_IOS_FILE.fullmatch(text)):
        return Skip.MEDIA, file[1]
    if text.endswith(">") and (edited := _BRACKETED.search(text, max(1, len(text) - _LONGEST_NOTICE))):
        text = text if _NAMED_FILE.fullmatch(edited[0]) else text[: edited.start()].rstrip(_BLANK)
    caption, attached = _caption(text, marked)
    if _FORWARDED.match(text.lstrip(_BLANK)):
        return Skip.FORWARDED, attached
    if caption is None:
        return _notice(text.strip(_BLANK)) or (Skip.MEDIA if marked else Skip.SYSTEM), None
    caption = caption.strip(_BLANK)
    return _notice(caption) or _MENTION.sub("@name", caption) or Skip.MEDIA, attached


def _caption(text: str, marked: bool) -> tuple[str | None, str | None]:
    """The text without any placeholder, or None if it is all the app's own; and the attached file."""
    first, _, rest = text.partition("\n")
    first = first.strip(_BLANK)
    if first.endswith((")", "）")) and (file := _ANDROID_FILE.fullmatch(first)):
        is_title = rest.strip(_BLANK) in (file[1], file[1].rpartition(".")[0])
        return "" if is_title else rest, file[1]
    if "<" in text and (file := _NAMED_FILE.search(text)):
        return _unless_document(text[: file.start()]) + text[file.end() :], file[1]
    if _BRACKETED.match(first):
        return rest, None
    if text.lstrip("\u200f").startswith(_MARK):
        return None, None
    if marked and text.startswith("\u200f") and _MARK not in text and not scan(text)[0]:
        return None, None  # in a right-to-left language, the placeholder has that direction's mark
    caption, mark, placeholder = text.rstrip(_BLANK).rpartition(_MARK)
    if marked and mark and not scan(placeholder)[0]:
        return _unless_document(caption), None  # the caption comes first, then "image omitted"
    return text, None


def _unless_document(caption: str) -> str:
    """A document's title and length stand where a caption would."""
    return "" if _DOCUMENT.fullmatch(caption.strip(_BLANK)) else caption


def _notice(text: str) -> Skip | None:
    if len(text) <= _LONGEST_NOTICE:
        worded = _WORDED.fullmatch(
            unicodedata.normalize("NFC", text).lower().replace("’", "'").replace("\u00a0", " ").rstrip(".。।۔")
        )
        if worded and worded.lastgroup:
            return Skip[worded.lastgroup]
    poll = _POLL.fullmatch(text.replace(_MARK, "")) if text.endswith((")", "）")) else None
    # A poll's heading is in capitals. In a script without them, it takes two options to tell it from a typed list.
    if poll and (poll[1].isupper() or (poll[1] == poll[1].upper() and text.count(f"\n{poll[2]}") > 1)):
        return Skip.MEDIA
    return Skip.MEDIA if _EVENT.match(text) else None
