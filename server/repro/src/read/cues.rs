//! The words that give a sentence its meaning, each list separated by spaces.

pub(super) const EXPECTS: &str = "expect expects expected expecting expectation want wants wanted desired hoped hoping";
pub(super) const OBLIGES: &str = "should must ought supposed meant shall";
pub(super) const CONTRASTS: &str = "but however yet though although instead";
pub(super) const OBSERVES: &str = "got actual actually currently now today observed received";
/// What follows is another program's result, or an older version's.
pub(super) const REFERS: &str = "whereas while previously formerly earlier older used comparison spec specification docs \
    documentation documented readme rfc browser browsers chrome firefox stdlib builtin built-in native according";
pub(super) const RESULTS: &str = "return returns returned returning give gives gave given giving get gets getting print prints \
    printed printing output outputs yield yields yielded produce produces produced producing result results evaluate \
    evaluates become becomes became show shows shown log logs logged see equal equals say says report reports \
    render renders rendered resolve resolves stay stays remain remains come comes came => namely answer";
pub(super) const COPULAS: &str = "be is are was were being";
/// They announce a result after a verb: "is parsed as", "turns into".
pub(super) const LINKS: &str = "as into to";
pub(super) const RAISES: &str = "raise raises raised raising throw throws threw thrown throwing crash crashes crashed crashing \
    exception traceback error errors blows rejected";
pub(super) const HANGS: &str = "hang hangs hung hanging freezes forever infinite endless";
pub(super) const NEGATES: &str = "not never no without nor cannot";
pub(super) const HOLDS: &str = "contain contains contained containing include includes included including keep keeps";
pub(super) const WRONG: &str = "wrong wrongly incorrect incorrectly bug buggy broken unexpected unexpectedly oops bad fails \
    fail failing <- missing lost";
pub(super) const FINE: &str = "ok okay fine works correct correctly good right passes understand understandable";
pub(super) const FILLERS: &str = "a an the it its i we just only simply still also value values string list number array object \
    dict tuple integer int float me us back exactly something like that both always either following this in of for \
    out up plain same again here there have has text literal boolean rather really all";
/// Code after them is an input.
pub(super) const INPUTS: &str =
    "with for on when from using passing pass passed input argument if via version of in than at by";

pub(super) fn is_listed(words: &str, word: &str) -> bool {
    !word.is_empty() && words.split(' ').any(|known| known == word)
}
