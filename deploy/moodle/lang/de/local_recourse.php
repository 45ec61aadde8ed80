<?php
// This file is part of Moodle - https://moodle.org/
//
// Moodle is free software: you can redistribute it and/or modify
// it under the terms of the GNU General Public License as published by
// the Free Software Foundation, either version 3 of the License, or
// (at your option) any later version.
//
// Moodle is distributed in the hope that it will be useful,
// but WITHOUT ANY WARRANTY; without even the implied warranty of
// MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE.  See the
// GNU General Public License for more details.
//
// You should have received a copy of the GNU General Public License
// along with Moodle.  If not, see <https://www.gnu.org/licenses/>.

/**
 * German strings. They are model-translated, and no native speaker has checked them.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

defined('MOODLE_INTERNAL') || die();

$string['asyourself'] = 'Bitte vor dem Öffnen von Recourse zum eigenen Konto und zur eigenen Rolle zurückkehren.';
$string['backtoplan'] = 'Zurück zu meinem Lernplan';
$string['categories'] = 'Kursbereiche';
$string['categories_desc'] = 'Jeder Kurs in diesen Kursbereichen oder darunter wird verbunden, und sein bisheriger Verlauf wird gesendet.';
$string['categoriessaved'] = 'Zum Üben freigegebene Kategorien: {$a}.';
$string['connection'] = 'Adresse von Recourse';
$string['connection_desc'] = 'Fügen Sie die <code>plugin_address</code> ein, die <code>recourse source add</code> ausgegeben hat. Sie enthält das Secret.';
$string['connectioninvalid'] = 'Fügen Sie die ganze Adresse ein, etwa https://recourse.example.edu/ingest/campus?secret=…';
$string['courses'] = 'Weitere Kurse';
$string['courses_desc'] = 'Die Kurznamen weiterer Kurse, die verbunden werden sollen, einer pro Zeile.';
$string['nextquestion'] = 'Nächste Frage';
$string['notconnected'] = 'Dieser Kurs ist nicht mit Recourse verbunden.';
$string['noteblocked'] = 'Mitteilungen sind auf dieser Website ausgeschaltet, oder diese Lehrperson darf dieser Person nicht schreiben.';
$string['noteclaim'] = 'Die Mitteilung braucht „{$a}“ als Text.';
$string['notestudent'] = 'Die angeschriebene Person ist nicht in diesen Kurs eingeschrieben.';
$string['noteteacher'] = 'Die absendende Person unterrichtet diesen Kurs nicht.';
$string['notetoken'] = 'Das Token fehlt, ist abgelaufen oder wurde nicht für die Verbindung dieser Website signiert.';
$string['open'] = 'Recourse öffnen';
$string['pluginname'] = 'Recourse';
$string['practice'] = 'Übung';
$string['practicecategories'] = 'Fragen zum Üben';
$string['practicecategories_desc'] = 'Lernende können die Fragen üben, die sie abgeschlossen haben und bereits überprüfen dürfen. Markieren Sie eine Kategorie, damit sie alle Fragen darin und in ihren Unterkategorien üben können. Eine Frage bleibt gesperrt, solange ein verborgener, kommender oder offener bewerteter Test sie enthält oder ziehen könnte.';
$string['practiceposition'] = 'Übung: Frage {$a->number} von {$a->count}';
$string['practicerefused'] = 'Diese Frage ist für dich nicht zum Üben freigegeben.';
$string['privacy:metadata:activity'] = 'Wann die Person am Kurs teilgenommen hat und in welcher Art von Aktivität.';
$string['privacy:metadata:answers'] = 'Die Antworten der Person in Tests und Übungen sowie deren Bewertung.';
$string['privacy:metadata:core_message'] = 'Die Mitteilung einer Lehrperson wird über das Mitteilungssystem gesendet.';
$string['privacy:metadata:core_question'] = 'Das Fragensystem speichert Antworten aus Übungen.';
$string['privacy:metadata:enrolment'] = 'Die Rollen, Gruppen, Termine und Versuchsgrenzen der Person und was sie öffnen kann.';
$string['privacy:metadata:fullname'] = 'Der Name der Person.';
$string['privacy:metadata:grades'] = 'Die Bewertungen, Abgaben und der Kursabschluss der Person.';
$string['privacy:metadata:kind'] = 'Die Art des Datensatzes, etwa ein Testversuch.';
$string['privacy:metadata:language'] = 'Die Sprache der Person.';
$string['privacy:metadata:outbox'] = 'Die Datensätze, die noch an Recourse zu senden sind.';
$string['privacy:metadata:practice'] = 'Die Fragen, die eine Person geübt hat.';
$string['privacy:metadata:recourse'] = 'Datensätze verbundener Kurse werden an Recourse gesendet, das Lernpläne vorschlägt.';
$string['privacy:metadata:sent'] = 'Die Datensätze, die an Recourse gesendet wurden.';
$string['privacy:metadata:timeanswered'] = 'Wann die Frage beantwortet wurde.';
$string['privacy:metadata:userid'] = 'Die ID der Person.';
$string['recourse:learn'] = 'Den eigenen Lernplan sehen und üben';
$string['recourse:openpractice'] = 'Fragenkategorien zum Üben freigeben';
$string['recourse:teach'] = 'Den ganzen Kurs in Recourse sehen und Mitteilungen senden';
$string['sendagain'] = 'Alles erneut senden';
$string['sendagain_desc'] = 'Wenn Recourse aus einer Sicherung wiederhergestellt wurde, senden Sie alles erneut. Nichts wird doppelt gezählt.';
$string['sendagaindone'] = 'Ab dem nächsten Cron-Lauf wird alles erneut gesendet.';
$string['status'] = 'Status von Recourse';
$string['statuscourses'] = 'Verbundene Kurse: {$a}';
$string['statusfailed'] = 'Änderungen, die nicht gesendet werden konnten (Gründe im Task-Protokoll): {$a}';
$string['statuslastrun'] = 'Letzter Cron-Lauf: {$a}';
$string['statuswaiting'] = 'Änderungen, die auf das Senden warten: {$a}';
$string['studyplan'] = 'Mein Lernplan';
$string['tasksend'] = 'Änderungen an Recourse senden';
$string['tasksweep'] = 'Nach Änderungen suchen, die Recourse verpasst hat';
$string['unknowncourse'] = 'Kein Kurs hat den Kurznamen „{$a}“.';
$string['unreachable'] = 'Recourse hat die Anfrage nicht angenommen: {$a}';
