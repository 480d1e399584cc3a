"""One small network in each format, using most of what its reader understands."""

CPT = [[0.1, 0.9], [0.2, 0.8], [0.3, 0.7], [0.4, 0.6], [0.55, 0.45], [0.65, 0.35]]

BIF = """// A garden
network garden { property author = "a; b"; }
variable rain { type discrete [ 2 ] { yes, no }; property position = (10, 20); }
variable hose { type discrete[3] {on, off, drip}; }
variable wet { type discrete [ 2 ] { wet, dry }; }
probability ( rain ) { table 0.25, 0.75; }
probability ( hose ) { default 0.5 0.25 2.5E-1; }
probability ( wet | rain, hose ) {
  (no, drip) 0.65, 0.35;
  (yes, on) 0.1, 0.9; /* out
  of order */
  (no, on) 0.4, 0.6;
  (yes, off) 0.2, 0.8;
  (no, off) 0.55, 0.45;
  (yes, drip) 0.3, 0.7;
}
"""

NET = """net { node_size = (80 40); HR_Desc = "50% \\"sure\\"; {really}"; }
node rain { label = "Rain?"; position = (10 20); states = ("yes" "no"); }
discrete node hose { states = (on off drip); }
node wet { states = ("wet" "dry"); } % the "lawn
potential (rain |) { data = (0.25 0.75); experience = 8; }
potential (hose) { data = (0.5 0.25 2.5E-1); }
potential (wet | rain hose) {
  data = (((0.1 0.9) (0.2 0.8) (0.3 0.7)) % rain=yes
          ((0.4 0.6) (0.55 0.45) (0.65 0.35)));
  experience = ((1 2 3) (4 0 -1));
}
"""

XMLBIF = """<?xml version="1.0"?>
<!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>
<BIF VERSION="0.3" xmlns="urn:example:bif"><NETWORK><NAME>garden</NAME>
<VARIABLE TYPE="nature"><NAME> rain </NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME>
  <PROPERTY>position = (10, 20)</PROPERTY><PROPERTY/></VARIABLE>
<VARIABLE><NAME>hose</NAME><OUTCOME>on</OUTCOME><OUTCOME>off</OUTCOME><OUTCOME>drip</OUTCOME></VARIABLE>
<VARIABLE><NAME>wet</NAME><OUTCOME>wet</OUTCOME><OUTCOME>dry</OUTCOME></VARIABLE>
<DEFINITION><FOR>rain</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>hose</FOR><TABLE>0.5 0.25 2.5E-1</TABLE></DEFINITION>
<DEFINITION><FOR>wet</FOR><GIVEN>rain</GIVEN><GIVEN>hose</GIVEN><TABLE>
  0.1 0.9 0.2 0.8 0.3 0.7 <!-- then without rain -->
  0.4 0.6 0.55 0.45 0.65 0.35</TABLE></DEFINITION>
</NETWORK></BIF>
"""

XDSL = """<?xml version="1.0" encoding="UTF-8"?>
<smile version="1.0" id="garden"><nodes>
<cpt id="rain"><state id="yes"/><state id="no"/><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="hose"><state id="on"/><state id="off"/><state id="drip"/><probabilities>0.5 0.25 0.25</probabilities></cpt>
<cpt id="wet"><state id="wet"/><state id="dry"/><parents>rain hose</parents>
  <probabilities>0.1 0.9 0.2 0.8 0.3 0.7
  0.4 0.6 0.55 0.45 0.65 0.35</probabilities></cpt>
<deterministic id="tap"><state id="shut"/><state id="open"/><parents>hose</parents>
  <resultingstates>open shut open</resultingstates></deterministic>
<noisymax id="mud"><state id="deep"/><state id="thin"/><state id="none"/><parents>hose rain</parents>
  <strengths>2 0 1 0 1</strengths>
  <parameters>0.1 0.2 0.7 0.5 0.3 0.2 0 0 1 0.6 0.15 0.25 0 0 1 0.01 0.04 0.95</parameters></noisymax>
<cpt id="depth"><state id=""/><state id=""/><state id="flood"/><intervals>-inf 0 2.50 inf</intervals>
  <probabilities>0.5 0.3 0.2</probabilities></cpt>
</nodes><extensions><genie version="1.0" name="The garden">
<node id="rain"><name>Rain?</name><position>10 20 90 60</position></node>
<submodel id="shed"><name>The shed</name><position>200 20 280 60</position>
  <submodel id="shelf"><name>Shelf</name><position>5 5 50 50</position>
    <node id="hose"><name>Hose &amp; reel</name><position>1 2 31 42</position></node>
</submodel></submodel>
</genie></extensions></smile>
"""

SAMPLES = {"bif": BIF, "net": NET, "xmlbif": XMLBIF, "xdsl": XDSL}
